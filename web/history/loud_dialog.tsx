/** "That was loud": names and stars the aircraft that was nearest just now. */
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { LoudFlight } from "../../lib/protocol/history.ts";
import { MS_PER_HOUR } from "../../lib/protocol/time.ts";
import { api, hasStatus } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { units } from "../app/display.ts";
import { sentence } from "../app/format.ts";
import { useAction, useLoad } from "../app/hooks.ts";
import { localMinute, zoneOf } from "../app/local_time.ts";
import { go, href } from "../app/router.ts";
import { SettingsLink } from "../settings/link.tsx";
import { Facts, Incomplete, Notice } from "../ui/basics.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Refusal, refusalOf } from "./answer.ts";
import { aircraftText, flightName } from "./flight_words.ts";
import { HeightNotes, passFacts, passReplayHref, useElevationFt } from "./pass.tsx";
import { type Draft, RemarkEditor, saveRemark } from "./remark.tsx";

const NOTE = "That was loud";
const WIDER_RADIUS_M = 15_000;

type Outcome = LoudFlight | Refusal | { nothing: string };

async function ask(): Promise<Outcome> {
  try {
    return await api<LoudFlight>(`loud?units=${units().system}`, { method: "POST", body: { note: NOTE } });
  } catch (error) {
    return hasStatus(error, 404) ? { nothing: error.message } : refusalOf(error);
  }
}

function WiderSearch(): VNode {
  const { site, now } = useShared();
  const timezone = zoneOf(site);
  const from = localMinute(Date.parse(now) - MS_PER_HOUR, timezone);
  const filters = { near: "station", radius_m: String(WIDER_RADIUS_M), from, timezone };
  return <a href={href("history", null, filters)}>See all that passed in the last hour</a>;
}

interface Drafting {
  onDraft(draft: Draft | null): void;
}

function Named({ found, onDraft }: Drafting & { found: LoudFlight }): VNode {
  const { flight, place, was_starred, warning } = found;
  const zone = zoneOf(useShared().site);
  const elevationFt = useElevationFt(place);
  const [isUndone, setIsUndone] = useState(false);
  const action = useAction();
  const closest = flight.closest!;
  const undo = async (): Promise<void> => {
    // Only the line that this dialog added is removed, since the note may hold earlier or later text too.
    const { note } = await saveRemark(flight._id, { starred: was_starred });
    await saveRemark(flight._id, { note: note.split("\n").filter((line) => line !== NOTE).join("\n") });
    setIsUndone(true);
  };
  if (isUndone) {
    return (
      <Notice
        tone="info"
        title={`${flightName(flight)} ${was_starred ? "keeps its earlier star" : "is no longer starred"}`}
      >
        <WiderSearch />
      </Notice>
    );
  }
  return (
    <>
      <Incomplete warning={warning} />
      <div>
        <a class="named" href={href("history", flight._id)}>{flightName(flight)}</a>
        <p class="muted">{aircraftText(flight) || "The nearest aircraft in the last minutes"}</p>
      </div>
      <Facts of={passFacts(closest, elevationFt, zone)} />
      <HeightNotes passes={[closest]} elevationFt={elevationFt} />
      <RemarkEditor flight={flight} onDraft={onDraft} />
      <ErrorText error={action.error} />
      <div class="row">
        <a class="button" href={passReplayHref(flight, closest, place, zone)}>Replay</a>
        <button type="button" disabled={action.busy} onClick={() => action.run(undo)}>
          Not this one: undo
        </button>
      </div>
    </>
  );
}

function Told({ outcome, onDraft }: Drafting & { outcome: Outcome }): VNode {
  if ("flight" in outcome) return <Named found={outcome} onDraft={onDraft} />;
  if ("nothing" in outcome) {
    return (
      <Notice tone="info" title="No aircraft was found">
        <p>
          {sentence(outcome.nothing)}{" "}
          Some aircraft, among them many military and light ones, send no position.
        </p>
        <WiderSearch />
      </Notice>
    );
  }
  if (outcome.field !== "near") return <ErrorText error={outcome.problem} />;
  return (
    <Notice tone="warn" title="SkyFollower does not know where you are">
      <p>
        Pick the place where you listen in <SettingsLink part="position" />. Until then,{" "}
        <a href="#/history">click your place on the history's map</a>.
      </p>
    </Notice>
  );
}

export function LoudDialog({ onClose }: { onClose(): void }): VNode {
  const asked = useLoad("loud", ask);
  const draft = useRef<Draft | null>(null);
  const action = useAction();
  /**
   * Saves an unsaved note, and then leaves. The save is tried only once, so that a second click still leaves the
   * dialog while the archive is unreachable.
   */
  const saveAnd = (leave: () => void): Promise<void> =>
    action.run(async () => {
      const unsaved = draft.current;
      draft.current = null;
      if (unsaved) await saveRemark(unsaved.flightId, { note: unsaved.note });
      leave();
    });
  const close = (): Promise<void> => saveAnd(onClose);
  const saveBeforeLink = (event: MouseEvent): void => {
    const link = (event.target as Element).closest("a");
    if (!link || !draft.current) return;
    event.preventDefault();
    saveAnd(() => go(link.hash));
  };
  return (
    <Dialog title="That was loud" onClose={close}>
      <div class="stack loud" onClick={saveBeforeLink}>
        <Loaded from={asked}>
          {(outcome) => <Told outcome={outcome} onDraft={(typed) => draft.current = typed} />}
        </Loaded>
        <ErrorText error={action.error && `the note was not saved: ${action.error}`} />
        <button type="button" disabled={action.busy} onClick={close}>Close</button>
      </div>
    </Dialog>
  );
}
