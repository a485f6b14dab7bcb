/** The buttons and the form that choose a page's period. */
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answered } from "../../lib/protocol/statistics.ts";
import { useShared } from "../app/context.ts";
import { sentence } from "../app/format.ts";
import { zoneNames } from "../app/local_time.ts";
import { go } from "../app/router.ts";
import type { Answer, Refusal } from "../history/answer.ts";
import { FIELDS, type Filters } from "../history/search.ts";
import { type Children, Incomplete } from "../ui/basics.tsx";
import { Field, Form, Select } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { TimeInput } from "../ui/time_input.tsx";
import { type Period, PRESETS } from "./period.ts";

export interface PeriodProps {
  period: Period;
  /** The link to this page for another period. */
  hrefFor(periodQuery: Filters): string;
}

type PickerProps = PeriodProps & { refusal: Refusal | null };

function Dates({ period, refusal, hrefFor }: PickerProps): VNode {
  const { site } = useShared();
  const [changes, setChanges] = useState<Partial<Period["filters"]>>({});
  const typed = { ...period.filters, ...changes };
  const zones = useMemo(
    () => [...new Set([typed.timezone, ...zoneNames(site)])].map((name) => [name, name] as const),
    [],
  );
  const field = (name: keyof typeof typed): VNode => {
    const control = {
      value: typed[name],
      onChange: (value: string) => setChanges({ ...changes, [name]: value }),
    };
    return (
      <Field label={FIELDS[name].label} error={refusal?.field === name ? refusal.problem : null}>
        {name === "timezone"
          ? <Select {...control} options={zones} />
          : <TimeInput {...control} placeholder={FIELDS[name].example} />}
      </Field>
    );
  };
  const show = (): void => go(hrefFor({ ...typed, period: (typed.from + typed.to).trim() ? "" : "all" }));
  return (
    <Form class="card padded dates" onSubmit={show}>
      {field("from")}
      {field("to")}
      {field("timezone")}
      <button type="submit" class="primary">Show</button>
    </Form>
  );
}

export function PeriodPicker(props: PickerProps): VNode {
  const { period: { preset, query }, refusal, hrefFor } = props;
  const [wantsDates, setWantsDates] = useState(false);
  const showsDates = wantsDates || preset === null || refusal?.field === "timezone";
  return (
    <>
      <div class="row picks" role="group" aria-label="Period">
        {Object.entries(PRESETS).map(([name, { label }]) => (
          <a
            key={name}
            class="button"
            href={hrefFor({ period: name, timezone: query.timezone })}
            aria-current={name === preset}
          >
            {label}
          </a>
        ))}
        <button
          type="button"
          aria-current={preset === null}
          aria-expanded={showsDates}
          onClick={() => setWantsDates(!showsDates)}
        >
          Dates
        </button>
      </div>
      {showsDates && <Dates key={JSON.stringify(query)} {...props} />}
    </>
  );
}

/** Shows an answer below its warning. Without an answer, shows what the user must correct, or why loading failed. */
export function Answering<Data extends Answered>(
  { from, children }: { from: Answer<Data>; children(data: Data): ComponentChildren },
): VNode {
  const { refusal } = from;
  if (refusal) {
    const label = refusal.field && (FIELDS[refusal.field]?.label ?? refusal.field);
    return (
      <Empty title={label ? `Please correct “${label}”` : "This cannot be shown"}>
        <p>{sentence(refusal.problem)}</p>
      </Empty>
    );
  }
  return (
    <Loaded from={from}>
      {(data) => (
        <>
          <Incomplete warning={data.warning} />
          {children(data)}
        </>
      )}
    </Loaded>
  );
}

/**
 * Stands in for a page whose period is empty. `what` is a plural noun, and the children say what the page waits for.
 */
export function EmptyPeriod(
  { period, hrefFor, what, children }: PeriodProps & Children & { what: string },
): VNode {
  const isAllTime = period.preset === "all";
  return (
    <div class="card">
      <Empty title={`No ${what} ${isAllTime ? "yet" : "in this period"}`}>
        {children}
        {!isAllTime && (
          <a href={hrefFor({ period: "all", timezone: period.query.timezone })}>Look at all time</a>
        )}
      </Empty>
    </div>
  );
}
