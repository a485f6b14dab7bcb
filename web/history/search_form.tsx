/** The form of the history's search. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { DEFAULT_RADIUS_M } from "../../lib/protocol/history.ts";
import { MS_PER_DAY, MS_PER_HOUR, MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import type { ListedArea } from "../../lib/rules/area.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import type { Polled } from "../app/hooks.ts";
import { daysBefore, localDay, localMinute, momentMsOf, zoneNames, zoneOf } from "../app/local_time.ts";
import { isSearchable } from "../areas/usable.ts";
import { ErrorText, Field, Form, Select, TextInput } from "../ui/form.tsx";
import { MeasureField } from "../ui/measure_field.tsx";
import { TimeInput } from "../ui/time_input.tsx";
import type { Refusal } from "./answer.ts";
import { FIELDS, type Filters } from "./search.ts";

const AROUND_MS = 5 * MS_PER_MINUTE;

type Options = (readonly [value: string, label: string])[];

const YES_OR_NO: Options = [["", "Either"], ["true", "Yes"], ["false", "No"]];
const IF_REQUIRED = YES_OR_NO.slice(0, 2);

/** Where each quick choice of a period begins. */
const PERIODS: Record<string, (nowMs: number, zone: string) => string> = {
  "Last 15 minutes": (nowMs, zone) => localMinute(nowMs - 15 * MS_PER_MINUTE, zone),
  "Last hour": (nowMs, zone) => localMinute(nowMs - MS_PER_HOUR, zone),
  "Today": localDay,
  "Last 24 hours": (nowMs, zone) => localMinute(nowMs - MS_PER_DAY, zone),
  "Last 30 days": (nowMs, zone) => daysBefore(nowMs, 29, zone),
};

function QuickPeriods({ zone, onPick }: { zone: string; onPick(period: Filters): void }): VNode {
  const nowMs = Date.parse(useShared().now);
  const [around, setAround] = useState("");
  const [error, setError] = useState<string | null>(null);
  const pickAround = (): void => {
    const atMs = momentMsOf(around, zone, nowMs + AROUND_MS);
    setError(Number.isNaN(atMs) ? "type a time, such as 14:05 or 2026-03-01 14:05" : null);
    if (Number.isNaN(atMs)) return;
    onPick({ from: localMinute(atMs - AROUND_MS, zone), to: localMinute(atMs + AROUND_MS, zone) });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    pickAround();
  };
  return (
    <div class="row periods" role="group" aria-label="Quick choices of a period">
      {Object.entries(PERIODS).map(([label, startOf]) => (
        <button
          key={label}
          type="button"
          onClick={() => onPick({ from: startOf(nowMs, zone), to: "" })}
        >
          {label}
        </button>
      ))}
      <span class="joined" onKeyDown={onKeyDown}>
        <button type="button" title="Five minutes before and after this time" onClick={pickAround}>
          Around
        </button>
        <TextInput
          aria-label="Around this time"
          aria-invalid={error !== null}
          placeholder="14:05"
          value={around}
          onChange={setAround}
        />
      </span>
      <ErrorText error={error} />
    </div>
  );
}

function NearInput(
  { onStation, ...input }: Parameters<typeof TextInput>[0] & { onStation(): void },
): VNode {
  return (
    <span class="joined">
      <TextInput {...input} />
      <button type="button" onClick={onStation}>My station</button>
    </span>
  );
}

interface SearchFormProps {
  typed: Filters;
  areas: Polled<ListedArea[]>;
  refusal: Refusal | null;
  onType(change: Filters): void;
  /** Searches for what is typed, with this change. */
  onSearch(change?: Filters): void;
  onClear(): void;
}

export function SearchForm({ typed, areas, refusal, onType, onSearch, onClear }: SearchFormProps): VNode {
  const { site } = useShared();
  const [allShown, setAllShown] = useState(false);
  /** The fields that have had a value. They stay shown, so that a field does not vanish when the user empties it. */
  const [used] = useState(() => new Set<string>());
  const zone = zoneOf(site, typed.timezone);
  const zones = useMemo((): Options => zoneNames(site).map((name) => [name, name]), []);
  const areaOptions: Options = [
    ["", areas.error ? "Areas are unavailable" : "Anywhere"],
    ...(areas.data ?? []).filter(isSearchable).map(({ identifier, name }) =>
      [identifier, name || identifier] as const
    ),
  ];

  const controlOf = (name: string): VNode => {
    const value = typed[name] ?? "";
    const { example } = FIELDS[name];
    if (example === undefined) {
      const options = { timezone: zones, area: areaOptions, began: IF_REQUIRED }[name] ?? YES_OR_NO;
      return (
        <Select
          value={value}
          options={options.some(([known]) => known === value) ? options : [[value, value], ...options]}
          onChange={(value) => onSearch({ [name]: value, ...name === "area" && value && { near: "" } })}
        />
      );
    }
    const input = { value, placeholder: example, onChange: (value: string) => onType({ [name]: value }) };
    if (name === "near" && !site.is_viewer) {
      return <NearInput {...input} onStation={() => onSearch({ near: "station", area: "" })} />;
    }
    return name === "from" || name === "to" ? <TimeInput {...input} /> : <TextInput {...input} />;
  };
  const fieldOf = (name: string): VNode | null => {
    const { label, shown, figure, example, isClosedToViewers } = FIELDS[name];
    if (isClosedToViewers && site.is_viewer) return null;
    const error = refusal?.field === name ? refusal.problem : null;
    if (error || (typed[name] && name !== "timezone")) used.add(name);
    const isShown = allShown || used.has(name) || shown === "always";
    if (!isShown && !shown) return null;
    return (
      <div key={name} class={isShown ? `filter-${name}` : "extra"}>
        {figure
          ? (
            <MeasureField
              label={label}
              measure={figure.measure}
              placeholder={example ?? units().distance(DEFAULT_RADIUS_M)}
              error={error}
              value={typed[name] ?? ""}
              onChange={(value) => onType({ [name]: value })}
            />
          )
          : (
            <Field label={name === "from" || name === "to" ? `${label} (${zone})` : label} error={error}>
              {controlOf(name)}
            </Field>
          )}
      </div>
    );
  };
  const names = Object.keys(FIELDS);
  const firstOfAircraft = names.indexOf("ident");
  return (
    <Form class="card padded search" onSubmit={() => onSearch()}>
      {names.slice(0, firstOfAircraft).map(fieldOf)}
      <QuickPeriods zone={zone} onPick={onSearch} />
      {names.slice(firstOfAircraft).map(fieldOf)}
      <div class="row">
        <button type="submit" class="primary">Search</button>
        <button type="button" aria-expanded={allShown} onClick={() => setAllShown(!allShown)}>
          {allShown ? "Fewer filters" : "More filters"}
        </button>
        <button type="button" class="quiet" onClick={onClear}>Clear</button>
        <span class="note last extra">In a name or a code, * stands for any characters.</span>
      </div>
    </Form>
  );
}
