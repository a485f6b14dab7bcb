/** The form that edits one rule. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ListedArea } from "../../lib/rules/area.ts";
import { checkRule, type ListedRule, valuesOf } from "../../lib/rules/rule.ts";
import { sentence } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { go, href } from "../app/router.ts";
import { isSearchable } from "../areas/usable.ts";
import { Notice, PageHead } from "../ui/basics.tsx";
import { Checkbox, ErrorText, Field, Form, TextInput } from "../ui/form.tsx";
import { ActivityCard } from "./activity.tsx";
import { Clash } from "./clash.tsx";
import { ConditionList } from "./conditions.tsx";
import { Delivery } from "./delivery.tsx";
import { draftOf, type DraftRule, inputOf } from "./draft.ts";
import { DryRun } from "./dry_run.tsx";
import { EditorButtons, NameFields, problemAt } from "./editor_parts.tsx";
import { type KeptDraft, unsavedRules } from "./kept_draft.ts";
import { LackList } from "./lack_list.tsx";
import { hasNowhereToSend, lacksOf, NO_DESTINATION } from "./lacks.ts";
import { isOvertaken, readIfPresent, save, type Stored } from "./stored.ts";
import { POLL_MS, useSurroundings } from "./surroundings.ts";
import { listText, titleOf, validRule } from "./wording.ts";

interface EditorProps {
  /** The editor's URL, which is the key of its unsaved work. */
  place: string;
  /** Null for a new rule, and for one that was deleted under a kept draft. */
  stored: Stored<ListedRule> | null;
  /** Gives a new rule its first condition. */
  area?: string | null;
}

function dependentsOf(identifier: string, rules: ListedRule[]): ListedRule[] {
  return rules.filter((other) => {
    const valid = other.identifier !== identifier && validRule(other);
    return valid && valuesOf(valid, "matched_rules").includes(identifier);
  });
}

export function RuleEditor({ place, stored: opened, area = null }: EditorProps): VNode {
  const [stored, setStored] = useState(opened);
  const workOn = (version: typeof stored): KeptDraft => ({
    draft: draftOf(version?.item, area),
    // A proxy may have dropped the ETag, and the save then replaces any version.
    etag: version && (version.etag ?? "*"),
  });
  const [work, setWork] = useState(() => unsavedRules.of(place) ?? workOn(stored));
  const [isRestored, setIsRestored] = useState(() => unsavedRules.of(place) !== null);
  const [hasClash, setHasClash] = useState(false);
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const areas = useApi<ListedArea[]>("areas").data
    ?.filter(isSearchable).map((one) => one.identifier);
  const rules = useApi<ListedRule[]>("rules", POLL_MS).data;
  const around = useSurroundings(rules);
  const { draft } = work;
  const isNew = work.etag === null && !stored;

  const change = (part: Partial<DraftRule>): void => {
    const changed = { ...work, draft: { ...draft, ...part } };
    setWork(changed);
    unsavedRules.keep(place, JSON.stringify(changed) === JSON.stringify(workOn(stored)) ? null : changed);
  };
  const forget = (): void => unsavedRules.keep(place, null);
  const leave = (): void => {
    forget();
    go(href("rules"));
  };
  const startOver = (): void => {
    if (!stored && !isNew) return leave();
    forget();
    setWork(workOn(stored));
    setIsRestored(false);
    setHasClash(false);
    setSubmitted(false);
  };

  const input = inputOf(draft);
  const context = { areas: areas && new Set(areas) };
  const checked = checkRule(input, context);
  const tried = checkRule({ ...input, identifier: "dry-run", name: "", description: "" }, context);
  const trial = tried.ok ? { ...tried.value, identifier: checked.ok ? draft.identifier : "dry-run" } : null;
  // A wrong value is reported at once, and a blank value only after the first attempt to save.
  const problems = (checked.ok ? [] : checked.problems)
    .filter(({ message }) => submitted || !/^is required|not ""$/.test(message))
    .map((problem) => ({ ...problem, message: problem.message.replace(/, not ""$/, "") }));
  if (isNew && !action.busy && around.rules?.has(draft.identifier) && draft.identifier !== "") {
    problems.push({ field: "identifier", message: "another rule has this identifier", shape: false });
  }
  const lacks = trial
    ? [...lacksOf(trial, around), ...hasNowhereToSend(trial, around) ? [NO_DESTINATION] : []]
    : [];
  const dependents = dependentsOf(draft.identifier, rules ?? []);

  /** `etag` names the version to replace. Null adds the rule as a new one. */
  const submit = (etag: string | null): Promise<void> =>
    action.run(async () => {
      setSubmitted(true);
      if (!checked.ok) return;
      try {
        await save("rules", checked.value, etag === null ? null : { item: null, etag });
        leave();
      } catch (error) {
        if (etag === null || !isOvertaken(error)) throw error;
        setStored(await readIfPresent("rules", draft.identifier));
        setHasClash(true);
      }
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
        title={isNew ? "New rule" : "Edit rule"}
        about="A rule fires once per flight, when all of its conditions hold."
      />
      {stored?.item.problem && (
        <Notice tone="warn" title="This rule cannot be used as it is stored">
          {sentence(stored.item.problem)}
        </Notice>
      )}
      {isRestored && (
        <Notice tone="info" title="Your unsaved changes have been kept">
          <button type="button" onClick={startOver}>Discard them</button>
        </Notice>
      )}
      <div class="editor">
        <Form class="card padded stack" onSubmit={() => submit(work.etag)}>
          <NameFields
            draft={draft}
            isNew={isNew}
            hint="Other rules and MQTT use this identifier, which cannot be changed later."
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
            names={{
              area: areas,
              watchlist: around.watchlists,
              matched_rules: around.rules &&
                [...around.rules.keys()].filter((one) => one && one !== draft.identifier),
            }}
            onChange={(conditions) => change({ conditions })}
          />
          <h2>Then</h2>
          {flag("notify", "Send an alert")}
          {(draft.notify || problems.some(({ field }) => /^(quiet|cooldown|destinations)/.test(field))) && (
            <Delivery draft={draft} problems={problems} around={around} onChange={change} />
          )}
          {flag("force_archive", "Archive the flight even if only an external feed heard it")}
          {flag("enabled", "Enabled")}
          {lacks.length + around.unchecked.length > 0 && (
            <div class="lacks" role="status" aria-label="Warnings">
              <LackList lacks={[...lacks, ...around.unchecked.map((message) => ({ message }))]} />
              <p class="note">The rule can be saved all the same.</p>
            </div>
          )}
          {hasClash && (
            <Clash
              theirs={stored?.item ?? null}
              around={around}
              busy={action.busy}
              onKeepMine={() => submit(stored?.etag ?? null)}
              onTakeTheirs={startOver}
            />
          )}
          <ErrorText
            error={action.error ?? (submitted && !checked.ok ? "mend what is marked above" : null)}
          />
          <EditorButtons
            kind="rules"
            identifier={draft.identifier}
            stored={stored}
            busy={action.busy}
            onGiveUp={forget}
            deletionWarning={dependents.length > 0 && (
              <Notice
                tone="warn"
                title={`${dependents.length === 1 ? "Another rule names" : "Other rules name"} this one`}
              >
                {listText(dependents.map(titleOf))} will never again find that this rule has matched.
              </Notice>
            )}
          />
        </Form>
        <div class="stack beside">
          <DryRun rule={trial} onWrong={() => setSubmitted(true)} />
          {stored && <ActivityCard identifier={draft.identifier} />}
        </div>
      </div>
    </>
  );
}
