/** The first run: the parts of the settings page, one at a time. */
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { SettingsPage } from "../../lib/protocol/settings.ts";
import { useAction } from "../app/hooks.ts";
import { go, href, type Route } from "../app/router.ts";
import { Card, PageHead } from "../ui/basics.tsx";
import { ErrorText } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { DESTINATIONS } from "./destinations.tsx";
import type { Part } from "./draft.ts";
import { FEEDS } from "./feeds.tsx";
import { PartForm } from "./part_form.tsx";
import { POSITION } from "./position.tsx";
import { REFERENCE } from "./reference.tsx";
import { REGION } from "./region.tsx";
import { RETENTION } from "./retention.tsx";
import { type Source, useSettings } from "./source.ts";
import { Unreached } from "./unreached.tsx";

/** The step for the units comes before the position, because the elevation is typed in those units. */
const STEPS: [Part, label: string, question: string][] = [
  [FEEDS, "Feed", "Where is your receiver?"],
  [REGION, "Units", "Which time and units do you use?"],
  [POSITION, "Position", "Where does the antenna stand?"],
  [REFERENCE, "Names", "Shall aircraft have names?"],
  [DESTINATIONS, "Alerts", "Do you want alerts sent to you?"],
  [RETENTION, "Storage", "How much should be kept?"],
];

interface StepsProps {
  page: SettingsPage;
  source: Source;
  /** The step that the URL names. */
  id: string | null;
  onFinish(): void;
}

function Steps({ page, source, id, onFinish }: StepsProps): VNode {
  // Of a fleet's instances, only a receiver has feeds.
  const steps = STEPS.filter(([{ names }]) => names.every((name) => name in page.settings));
  const at = Math.max(0, steps.findIndex(([part]) => part.id === id));
  const [part, , question] = steps[at];
  const isLast = at === steps.length - 1;
  const hrefOf = (at: number): string => href("setup", steps[at][0].id);
  const next = (): void => isLast ? onFinish() : go(hrefOf(at + 1));
  return (
    <>
      <nav aria-label="Steps">
        <ol class="setup-steps">
          {steps.map(([, label], index) => (
            <li key={label}>
              <a href={hrefOf(index)} aria-current={index === at ? "step" : undefined}>{label}</a>
            </li>
          ))}
        </ol>
      </nav>
      <Unreached page={page} />
      <Card key={part.id} title={question} aside={`Step ${at + 1} of ${steps.length}`}>
        <PartForm
          part={part}
          page={page}
          source={source}
          onDone={next}
          buttons={(draft) => (
            <>
              {at > 0 && <a class="button back" href={hrefOf(at - 1)}>Back</a>}
              <button type="button" class="quiet" onClick={next}>Skip this step</button>
              <button type="submit" class="primary" disabled={draft.isSaving}>
                {isLast ? "Finish, and open the map" : draft.isEdited ? "Save and continue" : "Continue"}
              </button>
            </>
          )}
        />
      </Card>
    </>
  );
}

export function SetupPage({ route }: { route: Route }): VNode {
  const source = useSettings();
  const finishing = useAction();
  useEffect(() => document.querySelector("main")?.scrollTo(0, 0), [route.item]);
  // Any save ends the first run, even one that changes nothing.
  const finish = (): Promise<void> => finishing.run(() => source.save({}).then(() => go(href("map"))));
  return (
    <div class="page settings">
      <PageHead
        title="Welcome"
        about="A few steps, each of which you can skip, and change later in Settings."
      >
        <button type="button" disabled={finishing.busy} onClick={finish}>Skip to the map</button>
      </PageHead>
      <ErrorText error={finishing.error} />
      <Loaded from={source}>
        {(page) => <Steps page={page} source={source} id={route.item} onFinish={finish} />}
      </Loaded>
    </div>
  );
}
