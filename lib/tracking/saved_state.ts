/** The versions of what a processor saves of the tracker, and how each becomes the next. */
import { NewerFormat } from "../base/errors.ts";
import type { SavedAirframe } from "./airframe.ts";
import { newCoverage } from "./coverage.ts";
import { newEvents } from "./events.ts";
import { NEVER_US } from "./flight.ts";
import { clockName, type SavedClock } from "./station_clocks.ts";

/**
 * State without a version number is of version 1. Version 2 adds a clock for each stream, changes of callsign at the
 * gate, and each station's silences, coverage and instruments.
 */
export const TRACKER_STATE_VERSION = 2;

/** Version 1 kept one clock for all of a station's streams. It lives on as the clock of a stream that has ended. */
const STREAM_OF_VERSION_1 = "version 1";

function refuseNewer(version: number): void {
  if (version <= TRACKER_STATE_VERSION) return;
  throw new NewerFormat(
    `the tracker's state has version ${version}, newer than this release's: upgrade SkyFollower`,
  );
}

/** Changes `saved` in place. */
export function upgradeAirframe(saved: SavedAirframe): SavedAirframe {
  const { version = 1 } = saved;
  refuseNewer(version);
  if (version < 2) {
    for (const { state } of [...saved.open, ...saved.closed]) {
      Object.assign(state, { renamedAtUs: 0, renamedAgainAtUs: NEVER_US, groundIdent: null });
      state.identity.identFirstUs = state.firstUs;
      for (const hearing of state.hearings) {
        hearing.clocks = { [clockName(hearing.receiver, STREAM_OF_VERSION_1)]: hearing.heardAtUs };
        Object.assign(hearing, {
          presence: [state.firstUs, state.lastUs],
          coverage: newCoverage(),
          events: newEvents(),
        });
      }
    }
  }
  return saved;
}

export function upgradeClocks(saved: [string, SavedClock][], version = 1): [string, SavedClock][] {
  refuseNewer(version);
  if (version >= 2) return saved;
  return saved.map((
    [receiver, { nowUs }],
  ) => [clockName(receiver, STREAM_OF_VERSION_1), { nowUs, offsets: [] }]);
}
