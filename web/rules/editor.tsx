import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type ListedArea, polygonsOf } from "../../lib/rules/area.ts";
import { checkRule, type ListedRule } from "../../lib/rules/rule.ts";
import { sentence } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { go, href } from "../app/router.ts";
import { Notice, PageHead } from "../ui/basics.tsx";
import { Checkbox, ErrorText, Field, Form, TextInput } from "../ui/form.tsx";
import { ConditionList, type Draft, draftsOf, inputOf, newCondition } from "./conditions.tsx";
import { DryRun } from "./dry_run.tsx";
import { EditorButtons, NameFields, problemAt } from "./editor_parts.tsx";
import { save, type Stored } from "./stored.ts";

interface DraftRule {
  identifier: string;
  name: string;
  description: string;
  enabled: boolean;
  force_archive: boolean;
  notify: boolean;
  conditions: Draft[];
}

function draftOf(rule: Partial<ListedRule> | undefined, area: string | null): DraftRule {
  return {
    identifier: String(rule?.identifier ?? ""),
    name: rule?.name ?? "",
    description: rule?.description ?? "",
    enabled: rule?.enabled ?? true,
    force_archive: rule?.force_archive ?? false,
    notify: rule?.notify ?? true,
    conditions: rule
      ? draftsOf(rule.conditions)
      : [area ? { ...newCondition("area"), value: area } : newCondition()],
  };
}

/** `area` gives a new rule its first condition. */
export function RuleEditor(
  { stored, area = null }: { stored: Stored<ListedRule> | null; area?: string | null },
): VNode {
  const [draft, setDraft] = useState(() => draftOf(stored?.item, area));
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const areas = useApi<ListedArea[]>("areas").data?.filter((one) =>
    !one.problem && polygonsOf(one.geometry).length > 0
  )
    .map((one) => one.identifier);
  const others = useApi<ListedRule[]>("rules").data?.map((rule) => rule.identifier) ?? [];
  const change = (part: Partial<DraftRule>): void => setDraft({ ...draft, ...part });

  const input = { ...draft, conditions: inputOf(draft.conditions) };
  const context = { areas: areas && new Set(areas) };
  const checked = checkRule(input, context);
  const trial = checkRule({ ...input, identifier: draft.identifier || "dry-run" }, context);
  // What has been typed is checked at once; what is merely still blank waits for the first attempt.
  const problems = (checked.ok ? [] : checked.problems)
    .filter(({ message }) => submitted || !/^is required|not ""$/.test(message))
    .map((problem) => ({ ...problem, message: problem.message.replace(/, not ""$/, "") }));
  if (!stored && others.includes(draft.identifier)) {
    problems.push({ field: "identifier", message: "another rule has this identifier", shape: false });
  }
  const submit = (): Promise<void> =>
    action.run(async () => {
      setSubmitted(true);
      if (!checked.ok) return;
      await save("rules", checked.value, stored);
      go(href("rules"));
    });
  const flag = (name: "enabled" | "notify" | "force_archive", label: string): VNode => (
    <Checkbox
      value={draft[name]}
      onChange={(value) => change({ [name]: value })}
    >
      {label}
    </Checkbox>
  );
  return (
    <>
      <PageHead
        title={stored ? "Edit rule" : "New rule"}
        about="A rule fires once per flight, when all of its conditions hold."
      />
      {stored?.item.problem && (
        <Notice tone="warn" title="This rule cannot be used as it is stored">
          {sentence(stored.item.problem)}
        </Notice>
      )}
      <div class="editor">
        <Form class="card padded stack" onSubmit={submit}>
          <NameFields
            draft={draft}
            isNew={!stored}
            hint="Names its MQTT topic. It cannot be changed later."
            problems={problems}
            onChange={change}
          />
          <Field label="Description" error={problemAt(problems, "description")}>
            <TextInput value={draft.description} onChange={(description) => change({ description })} />
          </Field>
          <h2>When all of these hold</h2>
          <ConditionList
            draft={draft.conditions}
            field="conditions"
            problems={problems}
            areas={areas ?? []}
            rules={others.filter((identifier) => identifier !== draft.identifier)}
            onChange={(conditions) => change({ conditions })}
          />
          <h2>Then</h2>
          {flag("notify", "Send an alert")}
          {flag("force_archive", "Archive the flight even if only an EXTERNAL feed heard it")}
          {flag("enabled", "Enabled")}
          <ErrorText
            error={action.error ?? (submitted && !checked.ok ? "mend what is marked above" : null)}
          />
          <EditorButtons kind="rules" identifier={draft.identifier} stored={stored} busy={action.busy} />
        </Form>
        <DryRun rule={trial.ok ? trial.value : null} onWrong={() => setSubmitted(true)} />
      </div>
    </>
  );
}
