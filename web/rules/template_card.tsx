/** The card of templates, each of which adds a rule with one click. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { enabledByIdentifier } from "../../lib/rules/missing_names.ts";
import type { ListedRule, Rule } from "../../lib/rules/rule.ts";
import { api } from "../app/api.ts";
import { units } from "../app/display.ts";
import { useAction } from "../app/hooks.ts";
import { href } from "../app/router.ts";
import { Badge, Card } from "../ui/basics.tsx";
import { ErrorText } from "../ui/form.tsx";
import { RateLine, useRate } from "./daily_rate.tsx";
import { ZoneNote } from "./inputs.tsx";
import { LackList } from "./lack_list.tsx";
import { lacksOf } from "./lacks.ts";
import { save } from "./stored.ts";
import type { Surroundings } from "./surroundings.ts";
import { type Template, templatesFor, withFreeIdentifier } from "./templates.ts";
import { deliveryText } from "./wording.ts";

interface TemplatesProps {
  around: Surroundings;
  onAdded(): void;
}

function Tile(
  { template: { about, rule }, around, onAdded }: TemplatesProps & { template: Template },
): VNode {
  const [added, setAdded] = useState<Rule | null>(null);
  const action = useAction();
  const rate = useRate(added);
  const add = (): Promise<void> =>
    action.run(async () => {
      const fresh = withFreeIdentifier(rule, enabledByIdentifier(await api<ListedRule[]>("rules")));
      await save("rules", fresh, null);
      setAdded(fresh);
      onAdded();
    });
  const lacks = lacksOf(rule, around);
  const part = lacks.find(({ part }) => part)?.part;
  const verb = around.rules?.has(rule.identifier) ? "Add another" : "Add";
  return (
    <li aria-label={rule.name}>
      <div class="row">
        <h3>{rule.name}</h3>
        <span class="last row">
          {added
            ? (
              <>
                <Badge tone="good">Added</Badge>
                <a href={href("rules", added.identifier)}>Edit</a>
              </>
            )
            : (
              <button type="button" aria-label={`${verb}: ${rule.name}`} disabled={action.busy} onClick={add}>
                {verb}
              </button>
            )}
        </span>
      </div>
      <p>{about}</p>
      <p class="note">{deliveryText(rule)}</p>
      {lacks.length > 0 && (
        <LackList lacks={[{ message: `Still missing: ${lacks.map(({ what }) => what).join(", ")}`, part }]} />
      )}
      <div aria-live="polite">{added && <RateLine rule={added} {...rate} />}</div>
      <ErrorText error={action.error} />
    </li>
  );
}

export function TemplateCard(props: TemplatesProps): VNode {
  return (
    <Card title="Templates" aside="One click adds a rule and turns it on. You can edit it afterwards.">
      <ul class="templates">
        {templatesFor(units().system, props.around.site.elevation_ft).map((template) => (
          <Tile key={template.rule.identifier} template={template} {...props} />
        ))}
      </ul>
      <footer>
        <ZoneNote />
      </footer>
    </Card>
  );
}
