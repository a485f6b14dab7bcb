import type { VNode } from "preact";
import type { Problem } from "../../lib/rules/checked.ts";
import { CONDITION_TYPES, type ConditionType, takesList } from "../../lib/rules/condition_types.ts";
import { type Comparison, type Condition, type Group, isGroup } from "../../lib/rules/rule.ts";
import { words } from "../app/format.ts";
import { Checkbox, ErrorText, Select, TextInput } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { problemAt } from "./editor_parts.tsx";
import { GROUP_WORDS, OPERATOR_WORDS } from "./wording.ts";

/** A condition while it is typed: a list is text with commas, and a point is text too. */
export type Draft = DraftComparison | { type: Group["type"]; conditions: Draft[] };

export interface DraftComparison extends Pick<Comparison, "type" | "operator"> {
  value: string;
  latitude?: string;
  longitude?: string;
}

export interface Surroundings {
  problems: Problem[];
  /** Identifiers to choose from. */
  areas: string[];
  rules: string[];
}

const TYPE_OPTIONS = Object.entries(CONDITION_TYPES).map(([type, { label }]) =>
  [type as ConditionType, label] as const
);
const GROUP_OPTIONS = Object.entries(GROUP_WORDS) as [Group["type"], string][];

export function newCondition(type: ConditionType = "altitude"): DraftComparison {
  const { operators, input, choices } = CONDITION_TYPES[type];
  return {
    type,
    operator: type === "altitude" ? "maximum" : operators[0],
    value: input === "choice" ? choices![0] : "",
  };
}

/** Takes what storage holds, however broken, so that it can be mended in the form. */
export function draftsOf(conditions: Condition[] | undefined): Draft[] {
  return (Array.isArray(conditions) ? conditions : []).map((condition) => {
    if (Object.hasOwn(GROUP_WORDS, condition?.type) && isGroup(condition)) {
      return { type: condition.type, conditions: draftsOf(condition.conditions) };
    }
    if (!Object.hasOwn(CONDITION_TYPES, condition?.type) || isGroup(condition)) return newCondition();
    const { type, operator, value, latitude, longitude } = condition;
    const point = latitude === undefined ? {} : { latitude: String(latitude), longitude: String(longitude) };
    return { type, operator, value: [value].flat().join(", "), ...point };
  });
}

function itemsOf(text: string): string[] {
  return text.split(",").map((item) => item.trim()).filter(Boolean);
}

/** Drafts in the shape that `checkRule` reads. */
export function inputOf(drafts: Draft[]): unknown[] {
  return drafts.map((draft) => {
    if ("conditions" in draft) return { ...draft, conditions: inputOf(draft.conditions) };
    return takesList(draft.type, draft.operator) && draft.value !== ""
      ? { ...draft, value: itemsOf(draft.value) }
      : draft;
  });
}

interface RowProps<Value> extends Surroundings {
  draft: Value;
  field: string;
  onChange(draft: Value): void;
}

function ValueInput({ draft, field, problems, areas, rules, onChange }: RowProps<DraftComparison>): VNode {
  const { input, choices = [], example, unit } = CONDITION_TYPES[draft.type];
  const list = takesList(draft.type, draft.operator);
  const change = (value: string): void => onChange({ ...draft, value });
  const invalid = problemAt(problems, `${field}.value`) !== undefined;
  const common = { "aria-label": "Value", "aria-invalid": invalid, value: draft.value, onChange: change };
  const chosen = itemsOf(draft.value);
  const boxes = input === "rules" ? [...new Set([...rules, ...chosen])] : choices;
  if (list && boxes.length > 0 && boxes.length <= 12) {
    const toggle = (item: string, on: boolean): void =>
      change((on ? [...chosen, item] : chosen.filter((other) => other !== item)).join(", "));
    return (
      <div class="row" role="group" aria-label="Value">
        {boxes.map((item) => (
          <Checkbox
            key={item}
            value={chosen.includes(item)}
            onChange={(on) => toggle(item, on)}
          >
            {item}
          </Checkbox>
        ))}
      </div>
    );
  }
  if (input === "choice" || input === "area") {
    const values = [...new Set([...(input === "area" ? ["", ...areas] : choices), draft.value])];
    const none = input === "area" && areas.length === 0 ? "No areas yet: draw one first" : "Choose…";
    return (
      <Select
        {...common}
        options={values.map((value) => [value, (input === "area" ? value : words(value)) || none])}
      />
    );
  }
  return (
    <div class="with-unit">
      <TextInput {...common} placeholder={list ? `${example}, …` : example} />
      {unit && <span class="muted">{unit}</span>}
    </div>
  );
}

function ComparisonRow(props: RowProps<DraftComparison>): VNode {
  const { draft, field, problems, onChange } = props;
  const operators = [...new Set([...CONDITION_TYPES[draft.type].operators, draft.operator])];
  const degrees = (name: "latitude" | "longitude", label: string): VNode => (
    <TextInput
      aria-label={label}
      placeholder={label}
      value={draft[name] ?? ""}
      onChange={(text) => onChange({ ...draft, [name]: text })}
    />
  );
  return (
    <div class="comparison">
      <Select
        aria-label="What"
        value={draft.type}
        options={TYPE_OPTIONS}
        onChange={(type) => onChange(newCondition(type))}
      />
      <Select
        aria-label="Test"
        value={draft.operator}
        options={operators.map((operator) => [operator, OPERATOR_WORDS[operator] ?? "Choose…"])}
        onChange={(operator) => onChange({ ...draft, operator })}
      />
      <ValueInput {...props} />
      {draft.type === "distance" && (
        <>
          <span class="note">From the station, or from this point:</span>
          {degrees("latitude", "Latitude")}
          {degrees("longitude", "Longitude")}
        </>
      )}
      <ErrorText error={problemAt(problems, field)} />
    </div>
  );
}

export function ConditionList({ draft: drafts, field, onChange, ...around }: RowProps<Draft[]>): VNode {
  const row = (draft: Draft, index: number): VNode => {
    const change = (changed: Draft): void => onChange(drafts.with(index, changed));
    const at = `${field}.${index}`;
    if (!("conditions" in draft)) {
      return <ComparisonRow {...around} draft={draft} field={at} onChange={change} />;
    }
    return (
      <div class="group">
        <Select
          aria-label="Group"
          value={draft.type}
          options={GROUP_OPTIONS}
          onChange={(type) => change({ ...draft, type })}
        />
        <ConditionList
          {...around}
          draft={draft.conditions}
          field={`${at}.conditions`}
          onChange={(conditions) => change({ ...draft, conditions })}
        />
      </div>
    );
  };
  return (
    <div class="conditions">
      {drafts.map((draft, index) => (
        <div key={index} class="condition" role="group" aria-label={`Condition ${index + 1}`}>
          {row(draft, index)}
          <button
            type="button"
            class="quiet"
            aria-label="Remove"
            onClick={() =>
              onChange(drafts.toSpliced(index, 1))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
      <ErrorText error={around.problems.find((problem) => problem.field === field)?.message} />
      <div class="row">
        <button type="button" onClick={() => onChange([...drafts, newCondition()])}>Add condition</button>
        <button
          type="button"
          class="quiet"
          onClick={() => onChange([...drafts, { type: "any", conditions: [newCondition()] }])}
        >
          Add group
        </button>
      </div>
    </div>
  );
}
