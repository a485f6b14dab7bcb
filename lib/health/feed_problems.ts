import { count, secondsBetween, sentence } from "../protocol/phrases.ts";
import type { FeedStatus, Readings } from "../protocol/status.ts";
import { durationSince, type Finding } from "./finding.ts";

/** A shorter silence is an ordinary gap between aircraft. */
export const QUIET_SECONDS = 120;
/** A night without aircraft is shorter than this. */
const LONGEST_QUIET_SECONDS = 12 * 3_600;

const WHERE_NAMED = "RECEIVER_SOURCES names the feed.";
const CHECK_PORT =
  "Check that this is the decoder's raw output (Beast on 30005, AVR on 30002, dump978 on 30978)";
const ADVICE_BY_REASON: Record<string, string> = {
  bad_crc:
    "Every frame fails its CRC. Check the antenna and the gain, and that nothing on the way alters the bytes.",
  impossible_time: "The frames' times are impossible. Set the feed's clock, or set RECEIVER_CLOCK=system.",
};

interface FeedFault extends Pick<Finding, "label" | "title" | "advice"> {
  /** False where the feed may be in order, as under a quiet sky. */
  isBroken: boolean;
}

function faultOf(feed: FeedStatus, status: Readings): FeedFault | null {
  const { address, state, detail, since, unusable, last_frame_at: lastFrameAt } = feed;
  if (state === "down" || (state === "connecting" && detail)) {
    const title = `No feed from ${address} for ${durationSince(since, status)}`;
    return {
      isBroken: true,
      label: "Down",
      title,
      advice: sentence(detail ?? "check that the decoder runs"),
    };
  }
  if (unusable) {
    const rejected = `${count(unusable.count)} rejected`;
    const title = `Nothing usable from ${address} for ${durationSince(unusable.since, status)}; ${rejected}`;
    const advice = Object.hasOwn(ADVICE_BY_REASON, unusable.reason)
      ? ADVICE_BY_REASON[unusable.reason]
      : `What arrives is not frames (${unusable.reason.replaceAll("_", " ")}). ${CHECK_PORT}.`;
    return { isBroken: true, label: "Nothing usable", title, advice };
  }
  const hasSentFrames = lastFrameAt !== null && lastFrameAt >= since;
  const quietSince = hasSentFrames ? lastFrameAt : since;
  if ((detail && !hasSentFrames) || secondsBetween(quietSince, status.now) > LONGEST_QUIET_SECONDS) {
    const title = `No frames from ${address} for ${durationSince(quietSince, status)}`;
    const advice = sentence(detail ?? "the sky may be empty; if not, check the antenna and the decoder");
    return { isBroken: false, label: "No frames", title, advice };
  }
  if (!detail) return null;
  const title = `The feed ${address} needs a look`;
  return { isBroken: false, label: "Check settings", title, advice: sentence(detail) };
}

/** An empty sky and a loose antenna look the same, so a quiet feed is neither a problem nor known to work. */
export function isQuiet({ last_frame_at: lastFrameAt }: FeedStatus, { now }: Readings): boolean {
  return lastFrameAt === null || secondsBetween(lastFrameAt, now) > QUIET_SECONDS;
}

function weakReceptionProblems({ detail: { reception_drop: drop } }: Readings): Finding[] {
  if (!drop) return [];
  const [now, usual] = [count(drop.frames_per_second), count(drop.usual_frames_per_second)];
  return [{
    kind: "feed",
    severity: "warning",
    hop: "feeds",
    label: "Weak reception",
    title: `Reception is far below the usual for this hour: ${now} frames a second, where ${usual} are usual`,
    advice:
      "Check the antenna, its cable and amplifier, and the decoder's gain. A closed airspace looks the same.",
  }];
}

/** A broken feed is only a warning while the same receiver has another feed that works. */
export function feedProblems(status: Readings): Finding[] {
  const faults = status.feeds.map((feed) => faultOf(feed, status));
  if (faults.every((fault) => fault === null)) return weakReceptionProblems(status);
  const areAllBroken = faults.every((fault) => fault?.isBroken);
  const isNewcomer = status.role === "standalone" && areAllBroken &&
    status.feeds.every(({ frames }) => frames === 0);
  const demo = isNewcomer ? " To look around without a radio, run start --demo." : "";
  return faults.filter((fault) => fault !== null).map(({ label, title, advice }) => ({
    kind: "feed",
    severity: areAllBroken ? "failing" : "warning",
    hop: "feeds",
    label,
    title,
    advice: `${advice} ${WHERE_NAMED}${demo}`,
  }));
}
