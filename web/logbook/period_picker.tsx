/** The buttons and the form that choose a page's period. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useShared } from "../app/context.ts";
import { zoneNames } from "../app/local_time.ts";
import { go } from "../app/router.ts";
import type { Refusal } from "../history/answer.ts";
import { FIELDS, type Filters } from "../history/search.ts";
import { Field, Form, Select } from "../ui/form.tsx";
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
