/** One condition of the rule editor, with the controls that suit its type. */
import type { VNode } from "preact";
import type { Problem } from "../../lib/rules/checked.ts";
import {
  CONDITION_TYPES,
  type ConditionType,
  takesList,
  WITHIN_SECONDS,
} from "../../lib/rules/condition_types.ts";
import { useShared } from "../app/context.ts";
import { capital } from "../app/format.ts";
import { categoryText } from "../statistics/emitter_categories.ts";
import { Checkbox, ErrorText, Field, Select, TextInput } from "../ui/form.tsx";
import { TimeInput } from "../ui/time_input.tsx";
import { type DraftComparison, itemsOf, newCondition, withOperator } from "./draft.ts";
import { problemAt } from "./editor_parts.tsx";
import { figureText, withChosenLimits } from "./figures.ts";
import { FigureInput, HeadingInput, HoursInput, Ticks, ZoneNote } from "./inputs.tsx";
import { operatorWords, TOPICS, TYPE_WORDS, valueWords } from "./vocabulary.ts";
import { spanText } from "./wording.ts";

/** With more rules than this, the rules are typed as a list and not ticked. */
const MAX_TICKS = 60;
const LOOK_AHEAD_SECONDS = [15, 30, 45, 60, 90, 120, 180, 300];

export interface Offers {
  problems: Problem[];
  /** For each type of condition, the names to choose from. A type's names are absent until they are known. */
  names: Partial<Record<ConditionType, readonly string[]>>;
}

export interface RowProps<Value> extends Offers {
  draft: Value;
  field: string;
  onChange(draft: Value): void;
}

type Option = [value: string, words: string];

/**
 * The values to choose from, and any that the draft names although they do not exist. Null for a type whose value is
 * typed.
 */
function optionsOf({ type, value }: DraftComparison, { names }: Offers): Option[] | null {
  const { input, choices = [] } = CONDITION_TYPES[type];
  const worded = Object.keys(TYPE_WORDS[type].values ?? {});
  const offered = [...new Set([...worded, ...choices, ...names[type] ?? []])];
  if (input === "rules" ? offered.length > MAX_TICKS : input !== "area" && offered.length === 0) return null;
  const own = [value].flat().filter((item) => item !== "" && !offered.includes(item));
  return [...offered, ...own].map((item) => {
    if (type === "emitter_category") return [item, categoryText(item.toUpperCase())];
    if (worded.includes(item) || choices.includes(item)) return [item, capital(valueWords(type, item))];
    const isMissing = type in names &&
      names[type]?.every((name) => name.toLowerCase() !== item.toLowerCase());
    return [item, isMissing && !/[*?]/.test(item) ? `${item} (missing)` : item];
  });
}

function ValueInput(props: RowProps<DraftComparison>): VNode {
  const { draft, field, problems, onChange } = props;
  const { input, example, measure } = CONDITION_TYPES[draft.type];
  const isList = takesList(draft.type, draft.operator);
  const change = (value: string | string[]): void => onChange({ ...draft, value });
  const text = [draft.value].flat().join(", ");
  const isInvalid = problemAt(problems, `${field}.value`) !== undefined;
  const common = { "aria-label": "Value", "aria-invalid": isInvalid, value: text, onChange: change };
  const options = optionsOf(draft, props);
  if (options && isList) {
    if (options.length === 0) return <span class="muted">There is no other rule yet.</span>;
    return <Ticks label="Value" options={options} value={itemsOf(draft.value)} onChange={change} />;
  }
  if (options) {
    const none = options.length === 0 ? "No areas yet: draw one first" : "Choose…";
    return <Select {...common} options={text === "" ? [["", none], ...options] : options} />;
  }
  if (measure) return <FigureInput {...common} measure={measure} example={example} />;
  if (input === "hours") return <HoursInput {...common} name="Time of day" />;
  if (input === "heading") return <HeadingInput {...common} />;
  if (input === "date") return <TimeInput {...common} placeholder={example} />;
  return <TextInput {...common} placeholder={isList ? `${example}, …` : example} />;
}

function TypeSelect(
  { value, onChange }: { value: ConditionType; onChange(type: ConditionType): void },
): VNode {
  const types = Object.keys(TYPE_WORDS) as ConditionType[];
  return (
    <select
      aria-label="What"
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as ConditionType)}
    >
      {TOPICS.map((topic) => (
        <optgroup key={topic} label={topic}>
          {types.filter((type) => TYPE_WORDS[type].topic === topic).map((type) => (
            <option key={type} value={type}>{CONDITION_TYPES[type].label}</option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}

function PointFields({ draft, field, problems, onChange }: RowProps<DraftComparison>): VNode {
  const { latitude, longitude, ...atStation } = draft;
  const hasPoint = latitude !== undefined || longitude !== undefined;
  const degrees = (name: "latitude" | "longitude", example: string): VNode => (
    <Field label={capital(name)} error={problemAt(problems, `${field}.${name}`)}>
      <TextInput
        placeholder={example}
        value={draft[name] ?? ""}
        onChange={(text) =>
          onChange({ ...draft, [name]: text })}
      />
    </Field>
  );
  return (
    <>
      <Checkbox
        value={hasPoint}
        onChange={(isOn) => onChange(isOn ? { ...draft, latitude: "", longitude: "" } : atStation)}
      >
        Measure from a point other than the station
      </Checkbox>
      {hasPoint && <div class="fields">{degrees("latitude", "51.4775")}{degrees("longitude", "-0.4333")}
      </div>}
    </>
  );
}

function LookAhead({ draft, field, problems, onChange }: RowProps<DraftComparison>): VNode {
  const seconds = draft.within_seconds ?? String(WITHIN_SECONDS.usual);
  const offered = [...new Set([...LOOK_AHEAD_SECONDS.map(String), seconds])].sort((one, other) =>
    +one - +other
  );
  return (
    <Field
      label="How far to look ahead"
      hint="Further gives more notice, and more aircraft that turn away after all."
      error={problemAt(problems, `${field}.within_seconds`)}
    >
      <Select
        value={seconds}
        options={offered.map((value) => [value, spanText(Number(value))])}
        onChange={(within_seconds) => onChange({ ...draft, within_seconds })}
      />
    </Field>
  );
}

function Elevation({ draft, field, problems, onChange }: RowProps<DraftComparison>): VNode {
  const { elevation_ft: stationFt } = useShared().site;
  const error = problemAt(problems, `${field}.elevation`);
  const atStation = stationFt === null ? "which is not set" : figureText("height", String(stationFt));
  return (
    <Field
      label="The ground above sea level"
      hint={`Leave it blank for the station's elevation, ${atStation}.`}
      error={error && withChosenLimits("height", error)}
    >
      <FigureInput
        measure="height"
        example=""
        value={draft.elevation ?? ""}
        onChange={(elevation) => onChange({ ...draft, elevation })}
      />
    </Field>
  );
}

export function ComparisonRow(props: RowProps<DraftComparison>): VNode {
  const { draft, field, problems, onChange } = props;
  const { type } = draft;
  const { measure } = CONDITION_TYPES[type];
  const { help } = TYPE_WORDS[type];
  const operators = [...new Set([...CONDITION_TYPES[type].operators, draft.operator])];
  const error = problemAt(problems, `${field}.operator`) ?? problemAt(problems, `${field}.value`);
  return (
    <div class="comparison">
      <TypeSelect value={type} onChange={(type) => onChange(newCondition(type))} />
      {operators.length > 1 && (
        <Select
          aria-label="Test"
          value={draft.operator}
          options={operators.map((operator) => [operator, operatorWords(type, operator) ?? "Choose…"])}
          onChange={(operator) => onChange(withOperator(draft, operator, optionsOf(draft, props) === null))}
        />
      )}
      <div class={operators.length > 1 ? "operand" : "operand wide"}>
        <ValueInput key={type} {...props} />
      </div>
      <ErrorText error={error && measure ? withChosenLimits(measure, error) : error} />
      <div class="particulars">
        {help && <p class="note">{help}</p>}
        {type === "time_of_day" && (
          <p class="note">
            <ZoneNote />
          </p>
        )}
        {type === "approaching" && <LookAhead {...props} />}
        {measure === "distance" && <PointFields {...props} />}
        {type === "height" && <Elevation {...props} />}
      </div>
    </div>
  );
}
