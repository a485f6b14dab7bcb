/** "That was loud": names and stars the aircraft that was nearest just now. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LoudFlight } from "../../lib/protocol/history.ts";
import { MS_PER_HOUR } from "../../lib/protocol/time.ts";
import { api, ApiError } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { sentence } from "../app/format.ts";
import { useAction, useLoad } from "../app/hooks.ts";
import { localMinute, zoneOf } from "../app/local_time.ts";
import { href } from "../app/router.ts";
import { Facts, Incomplete, Notice } from "../ui/basics.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Refusal, refusalOf } from "./answer.ts";
import { aircraftText, flightName } from "./flight_table.tsx";
import { HeightNotes, passFacts, passReplayHref, useElevationFt } from "./pass.tsx";
import { RemarkEditor, saveRemark } from "./remark.tsx";

const NOTE = "That was loud";
const WIDER_RADIUS_M = 15_000;

type Outcome = LoudFlight | Refusal | { nothing: string };

function ask(): Promise<Outcome> {
  return api<LoudFlight>("loud", { method: "POST", body: { note: NOTE } }).catch((error) =>
    error instanceof ApiError && error.status === 404 ? { nothing: error.message } : refusalOf(error)
  );
}

function WiderSearch(): VNode {
  const { site, status } = useShared();
  const timezone = zoneOf(site);
  const from = localMinute(Date.parse(status.now) - MS_PER_HOUR, timezone);
  const filters = { near: "station", radius_m: String(WIDER_RADIUS_M), from, timezone };
  return <a href={href("history", null, filters)}>See all that passed in the last hour</a>;
}

function Named({ found: { flight, place, was_starred, warning } }: { found: LoudFlight }): VNode {
  const zone = zoneOf(useShared().site);
  const elevationFt = useElevationFt(place);
  const [isUndone, setIsUndone] = useState(false);
  const action = useAction();
  const closest = flight.closest!;
  const undo = async (): Promise<void> => {
    // The flight may have had a note before, and the note may have been edited since.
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
      <RemarkEditor flight={flight} />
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

function Told({ outcome }: { outcome: Outcome }): VNode {
  if ("flight" in outcome) return <Named found={outcome} />;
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
        Set <code>LATITUDE</code> and <code>LONGITUDE</code>{" "}
        for this instance to where you listen, and start it again. Until then,{" "}
        <a href="#/history">click your place on the history's map</a>.
      </p>
    </Notice>
  );
}

export function LoudDialog({ onClose }: { onClose(): void }): VNode {
  const asked = useLoad("loud", ask);
  return (
    <Dialog title="That was loud" onClose={onClose}>
      <div class="stack loud">
        <Loaded from={asked}>{(outcome) => <Told outcome={outcome} />}</Loaded>
        <button type="button" onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}
