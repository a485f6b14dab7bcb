/** The list of rules, above the templates. */
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { ListedRule } from "../../lib/rules/rule.ts";
import { count } from "../app/format.ts";
import { useAction, useApi } from "../app/hooks.ts";
import { href } from "../app/router.ts";
import { Badge, Card, MissingPeers, PageHead } from "../ui/basics.tsx";
import { ErrorText, TextInput } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Noted, Table } from "../ui/table.tsx";
import { Fired, useActivities } from "./activity.tsx";
import { ZoneNote } from "./inputs.tsx";
import { LackList } from "./lack_list.tsx";
import { hasNowhereToSend, lacksOf, NO_DESTINATION } from "./lacks.ts";
import { read, save } from "./stored.ts";
import { POLL_MS, type Surroundings, useSurroundings } from "./surroundings.ts";
import { TemplateCard } from "./template_card.tsx";
import { Transfer } from "./transfer.tsx";
import { conditionsText, deliveryText, titleOf, validRule } from "./wording.ts";

const MAX_SHOWN = 200;

function RuleState({ rule }: { rule: ListedRule }): VNode {
  if (rule.problem) return <Badge tone="bad">Invalid</Badge>;
  if (!rule.enabled) return <Badge tone="idle">Off</Badge>;
  return <Badge tone="good">{rule.notify === false ? "Records" : "Alerts"}</Badge>;
}

function Summary({ rule, around }: { rule: ListedRule; around: Surroundings }): VNode {
  const valid = useMemo(() => validRule(rule), [rule]);
  return (
    <>
      <Noted note={valid && deliveryText(valid, around.offeredDestinations)}>{conditionsText(rule)}</Noted>
      {valid && <LackList lacks={lacksOf(valid, around)} />}
    </>
  );
}

export function RuleList(): VNode {
  const list = useApi<ListedRule[]>("rules", POLL_MS);
  const around = useSurroundings(list.data);
  const activities = useActivities();
  const [search, setSearch] = useState("");
  const templates = useRef<HTMLDivElement>(null);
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
  const rules = list.data ?? [];
  const found = rules.filter((rule) =>
    `${titleOf(rule)} ${rule.identifier}`.toLowerCase().includes(search.toLowerCase())
  );
  const empty = search ? <Empty title="No rules match" /> : (
    <Empty title="No rules yet">
      A rule raises an alert when an aircraft flies low over your house, say. Start with a template below.
    </Empty>
  );
  const countsError = activities.error && `how often the rules fired could not be read: ${activities.error}`;
  const lacks = [
    ...rules.some((rule) => rule.enabled && hasNowhereToSend(rule, around)) ? [NO_DESTINATION] : [],
    // While the list itself cannot be read, its own error says enough.
    ...[...around.unchecked, countsError].flatMap((message) => message && !list.error ? { message } : []),
  ];
  return (
    <>
      <PageHead title="Rules" about="A rule says which aircraft raise an alert. Changes apply within 5 s.">
        <Transfer kind="rules" onImported={list.refresh} />
        <button type="button" onClick={() => templates.current?.scrollIntoView()}>Templates</button>
        <a class="button primary" href={href("rules", null, { new: "1" })}>New rule</a>
      </PageHead>
      <ErrorText error={action.error} />
      {lacks.length > 0 && (
        <div class="lacks">
          <LackList lacks={lacks} />
        </div>
      )}
      <MissingPeers what="The counts" missing={activities.data?.missing ?? []} />
      <Card
        title="All rules"
        aside={
          <TextInput aria-label="Find a rule" placeholder="Find a rule" value={search} onChange={setSearch} />
        }
      >
        <Loaded from={list}>
          {() => (
            <div class="rules">
              <Table
                rows={found.slice(0, MAX_SHOWN)}
                keyOf={(rule) => rule.identifier}
                empty={empty}
                columns={[
                  {
                    head: "Rule",
                    class: "text rule-title",
                    cell: (rule) => (
                      <Noted note={rule.name && rule.identifier}>
                        <a href={href("rules", rule.identifier)}>{titleOf(rule)}</a>
                      </Noted>
                    ),
                  },
                  {
                    head: "When",
                    class: "text rule-summary",
                    cell: (rule) => <Summary rule={rule} around={around} />,
                  },
                  {
                    head: "Fired",
                    class: "rule-fired",
                    cell: ({ identifier }) => <Fired identifier={identifier} activities={activities.data} />,
                  },
                  { head: "State", cell: (rule) => <RuleState rule={rule} /> },
                  { head: "", cell: buttons },
                ]}
              />
            </div>
          )}
        </Loaded>
        {found.length > 0 && (
          <footer>
            <ZoneNote />
          </footer>
        )}
        {found.length > MAX_SHOWN && (
          <footer>The first {MAX_SHOWN} of {count(found.length)}. Search for the others.</footer>
        )}
      </Card>
      <div ref={templates}>
        <TemplateCard around={around} onAdded={list.refresh} />
      </div>
    </>
  );
}
