/** The rule editor's list of conditions, with its nested groups. */
import type { VNode } from "preact";
import type { Group } from "../../lib/rules/rule.ts";
import { ErrorText, Select } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { ComparisonRow, type RowProps } from "./comparison.tsx";
import { type Draft, newCondition } from "./draft.ts";
import { GROUP_WORDS } from "./vocabulary.ts";

const GROUP_OPTIONS = Object.entries(GROUP_WORDS) as [Group["type"], string][];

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
