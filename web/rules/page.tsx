import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { checkRule, type ListedRule } from "../../lib/rules/rule.ts";
import { count, sentence } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { href, type Route } from "../app/router.ts";
import { Badge, Card, PageHead } from "../ui/basics.tsx";
import { ErrorText, TextInput } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { RuleEditor } from "./editor.tsx";
import { read, save, useStored } from "./stored.ts";
import { Transfer } from "./transfer.tsx";
import { phraseOf } from "./wording.ts";

const MAX_SHOWN = 200;

function conditionsText(rule: ListedRule): string {
  const checked = checkRule(rule, { stored: true });
  if (rule.problem || !checked.ok) return sentence(rule.problem ?? "its conditions are incomplete");
  return checked.value.conditions.map(phraseOf).join(" · ");
}

function RuleState({ rule }: { rule: ListedRule }): VNode {
  if (rule.problem) return <Badge tone="bad">Invalid</Badge>;
  if (!rule.enabled) return <Badge tone="idle">Off</Badge>;
  return <Badge tone="good">{rule.notify === false ? "Records" : "Alerts"}</Badge>;
}

function RuleList(): VNode {
  const list = useApi<ListedRule[]>("rules", 10_000);
  const [search, setSearch] = useState("");
  const action = useAction();
  const setEnabled = (identifier: string, enabled: boolean): Promise<void> =>
    action.run(async () => {
      const stored = await read<ListedRule>("rules", identifier);
      const changed = { ...stored.item, enabled };
      await save("rules", changed, stored);
      list.refresh();
    });
  const buttons = ({ identifier, enabled, problem }: ListedRule): VNode => (
    <div class="row end">
      <a class="extra" href={href("history", null, { rule: identifier })}>Flights</a>
      <button
        type="button"
        disabled={action.busy || Boolean(problem)}
        onClick={() => setEnabled(identifier, !enabled)}
      >
        {enabled ? "Turn off" : "Turn on"}
      </button>
    </div>
  );
  const found =
    list.data?.filter((rule) =>
      `${rule.name} ${rule.identifier}`.toLowerCase().includes(search.toLowerCase())
    ) ?? [];
  const empty = search ? <Empty title="No rules match" /> : (
    <Empty title="No rules yet">
      A rule raises an alert when an aircraft squawks 7700, say, or flies low over your town.
    </Empty>
  );
  return (
    <>
      <PageHead title="Rules" about="Changes apply within 5 s, on every processor.">
        <Transfer kind="rules" onImported={list.refresh} />
        <a class="button primary" href={href("rules", null, { new: "1" })}>New rule</a>
      </PageHead>
      <ErrorText error={action.error} />
      <Card
        title="All rules"
        aside={
          <TextInput aria-label="Find a rule" placeholder="Find a rule" value={search} onChange={setSearch} />
        }
      >
        <Loaded from={list}>
          {() => (
            <Table
              rows={found.slice(0, MAX_SHOWN)}
              keyOf={(rule) => rule.identifier}
              empty={empty}
              columns={[
                {
                  head: "Rule",
                  class: "text",
                  cell: ({ name, identifier }) => (
                    <Noted note={name && identifier}>
                      <a href={href("rules", identifier)}>{name || identifier}</a>
                    </Noted>
                  ),
                },
                { head: "When", class: "text extra", cell: conditionsText },
                { head: "State", cell: (rule) => <RuleState rule={rule} /> },
                { head: "", cell: buttons },
              ]}
            />
          )}
        </Loaded>
        {found.length > MAX_SHOWN && (
          <footer>The first {MAX_SHOWN} of {count(found.length)}. Search for the others.</footer>
        )}
      </Card>
    </>
  );
}

function StoredRule({ identifier }: { identifier: string }): VNode {
  return (
    <Loaded from={useStored<ListedRule>("rules", identifier)}>
      {(stored) => <RuleEditor stored={stored} />}
    </Loaded>
  );
}

export function RulesPage({ route: { item, query } }: { route: Route }): VNode {
  const other = query.has("new") ? <RuleEditor stored={null} area={query.get("area")} /> : <RuleList />;
  return <div class="page">{item ? <StoredRule key={item} identifier={item} /> : other}</div>;
}
