/** The part of the rule editor that says where alerts go, and what holds them back. */
import type { VNode } from "preact";
import { isNamedBy } from "../../lib/protocol/alert.ts";
import type { Problem } from "../../lib/rules/checked.ts";
import type { DestinationNames } from "../../lib/rules/missing_names.ts";
import { SettingsLink } from "../settings/link.tsx";
import { Checkbox, ErrorText, Field, Select } from "../ui/form.tsx";
import { type DraftRule, NIGHT_HOURS } from "./draft.ts";
import { problemAt } from "./editor_parts.tsx";
import { HoursInput, Ticks, ZoneNote } from "./inputs.tsx";
import type { Surroundings } from "./surroundings.ts";
import { spanText } from "./wording.ts";

const COOLDOWN_MINUTES = [5, 15, 30, 60, 120, 180, 360, 720, 1_440, 7 * 1_440, 30 * 1_440];

interface DeliveryProps {
  draft: DraftRule;
  problems: Problem[];
  around: Surroundings;
  onChange(change: Partial<DraftRule>): void;
}

/**
 * How a rule names a destination. The only destination of its kind is named by the kind, which survives a change of
 * address.
 */
function itemFor({ name, kind, mark }: DestinationNames, all: DestinationNames[]): string {
  if (!kind || !mark) return name;
  return all.filter((other) => other.kind === kind).length === 1 ? kind : `${kind}:${mark}`;
}

function Destinations({ draft: { destinations: named }, problems, around, onChange }: DeliveryProps): VNode {
  const all = around.offeredDestinations;
  const options = all.map((one) => [itemFor(one, all), one.name] as const);
  const ticked = all.filter((one) => named?.some((item) => isNamedBy(one, item))).map((one) =>
    itemFor(one, all)
  );
  const unknown = named?.filter((item) => !all.some((one) => isNamedBy(one, item))) ?? [];
  const mark = around.destinations ? " (missing)" : "";
  return (
    <div class="choice">
      <Checkbox
        value={named === null}
        onChange={(isEverywhere) =>
          onChange({ destinations: isEverywhere ? null : options.map(([item]) => item) })}
      >
        To every destination
      </Checkbox>
      {named && (
        <div class="particulars">
          <Ticks
            label="Destinations"
            options={[...options, ...unknown.map((item) => [item, item + mark] as const)]}
            value={[...ticked, ...unknown]}
            onChange={(destinations) => onChange({ destinations })}
          />
          <p class="note">
            With none ticked, alerts appear only in this console. Add destinations in{" "}
            <SettingsLink part="alerts" />.
          </p>
        </div>
      )}
      <ErrorText error={problemAt(problems, "destinations")} />
    </div>
  );
}

function QuietHours({ draft, problems, onChange }: DeliveryProps): VNode {
  const error = problemAt(problems, "quiet_hours");
  return (
    <div class="choice">
      <Checkbox
        value={draft.quiet_hours !== ""}
        onChange={(isOn) => onChange({ quiet_hours: isOn ? NIGHT_HOURS : "", quiet_emergencies: false })}
      >
        Keep quiet hours
      </Checkbox>
      {draft.quiet_hours !== "" && (
        <div class="particulars">
          <HoursInput
            name="Quiet"
            aria-invalid={Boolean(error)}
            value={draft.quiet_hours}
            onChange={(quiet_hours) => onChange({ quiet_hours })}
          />
          <ErrorText error={error && "choose two different times of day"} />
          <p class="note">
            <ZoneNote /> A match in them is recorded, and no alert is sent, then or later.
          </p>
          <Checkbox
            value={!draft.quiet_emergencies}
            onChange={(passes) => onChange({ quiet_emergencies: !passes })}
          >
            Still alert for an aircraft in an emergency
          </Checkbox>
        </div>
      )}
    </div>
  );
}

function Cooldown({ draft: { cooldown_seconds: seconds }, problems, onChange }: DeliveryProps): VNode {
  const offered = [...new Set(["", ...COOLDOWN_MINUTES.map((minutes) => String(minutes * 60)), seconds])];
  return (
    <Field
      label="Cool-down"
      hint="After an alert, the same aircraft raises no other for this long, so one that flies circuits alerts once."
      error={problemAt(problems, "cooldown_seconds")}
    >
      <Select
        value={seconds}
        options={offered.sort((one, other) => +one - +other)
          .map((value) => [value, value === "" ? "None" : spanText(Number(value))])}
        onChange={(cooldown_seconds) => onChange({ cooldown_seconds })}
      />
    </Field>
  );
}

export function Delivery(props: DeliveryProps): VNode {
  return (
    <div class="delivery stack">
      <Destinations {...props} />
      <QuietHours {...props} />
      <Cooldown {...props} />
    </div>
  );
}
