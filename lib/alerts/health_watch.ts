/**
 * Alerts about stalled archiving and filling disks. Every instance of a fleet sees the same problems, so the
 * instances take turns, and an instance stays silent when another has already reached all of its destinations.
 *
 * Invariant: for each episode in the journal, an alert has gone to all of this instance's destinations, from this
 * instance or from another. The instance that raised the alert about the start also raises the one about the end.
 */
import type { Peer } from "../health/fleet_view.ts";
import { DISK_WARNING_DAYS } from "../health/disk_forecast.ts";
import type { HealthAlert } from "../protocol/alert.ts";
import type { Problem } from "../protocol/health.ts";
import type { DiskStatus, Readings, Status } from "../protocol/status.ts";
import { alertIdOf } from "./body.ts";
import type { Episode, EpisodeLog } from "./episodes.ts";

const ARCHIVING = "archiving";
const DISK_OF = "disk of ";
/** An instance waits this long for each instance ahead of it to raise the alert, and to report that on the bus. */
const TURN_MS = 5_000;
/** A disk's episode ends once the disk has this many times the free space that it had at the alert. */
const RECOVERY_FACTOR = 1.1;
const MAX_PROBLEMS = 5;

export interface HealthWatchTimes {
  /** How long a problem must last before its alert is raised. */
  patienceMs: number;
  /**
   * How long a problem must be gone before its episode ends. After a restart, a stall takes a while to be found
   * again.
   */
  steadyMs: number;
}

/** A dead feed has an alert of its own, and the other stations' flights go on when one receiver is lost. */
function stopsArchiving({ severity, hop, kind }: Problem): boolean {
  return severity === "failing" && hop !== "feeds" && !(hop === "receiver" && kind === "lost_instance");
}

/** What an episode for this problem is about. Null for a problem that raises no alert here. */
function subjectOf(problem: Problem): string | null {
  if (problem.kind === "disk_filling") return DISK_OF + problem.node;
  return stopsArchiving(problem) ? ARCHIVING : null;
}

function marksOf({ detail }: Readings): (string | undefined)[] {
  return detail.alerts?.destinations.map(({ mark }) => mark) ?? [];
}

/** The instance with the most destinations goes first, since its alert spares the most other instances theirs. */
function goesBefore(one: Readings, other: Readings): boolean {
  const more = marksOf(one).length - marksOf(other).length;
  return more === 0 ? `${one.instance} ${one.node}` < `${other.instance} ${other.node}` : more > 0;
}

/** The fullest of a node's disks. */
function diskOf(subject: string, fleet: Readings[]): DiskStatus | undefined {
  return fleet.filter(({ node }) => DISK_OF + node === subject).flatMap(({ disk }) => disk ?? [])
    .sort((one, other) => one.free_bytes - other.free_bytes)[0];
}

/** Raises one alert when archiving has stalled or a disk is filling, and one when that is over. */
export class HealthWatch {
  /** Since when each subject has had a problem without a break, and since when it has had none. */
  readonly #troubledSinceMs = new Map<string, number>();
  readonly #clearSinceMs = new Map<string, number>();

  constructor(
    private readonly episodes: EpisodeLog,
    private readonly times: HealthWatchTimes,
    private readonly raise: (alert: HealthAlert) => void,
  ) {}

  check(status: Status, peers: Peer[], nowMs: number): void {
    const others = peers.flatMap((peer) => peer.status ?? []);
    const troubles = Map.groupBy(status.health.problems, subjectOf);
    for (const subject of this.#troubledSinceMs.keys()) {
      if (!troubles.has(subject)) this.#troubledSinceMs.delete(subject);
    }
    for (const [subject, problems] of troubles) {
      if (subject === null) continue;
      this.#clearSinceMs.delete(subject);
      const sinceMs = this.#troubledSinceMs.getOrInsert(subject, nowMs);
      if (!this.episodes.has(subject)) this.#beginIfDue(subject, problems, sinceMs, status, others, nowMs);
    }
    for (const episode of this.episodes.all()) {
      if (troubles.has(episode.subject) || !this.#isOver(episode, [status, ...others], nowMs)) continue;
      if (episode.isOwn) this.#raiseAlert(episode, [], status, nowMs);
      this.episodes.remove(episode.subject);
      this.#clearSinceMs.delete(episode.subject);
    }
  }

  #beginIfDue(
    subject: string,
    problems: Problem[],
    sinceMs: number,
    status: Status,
    others: Readings[],
    nowMs: number,
  ): void {
    const watchers = others.filter(({ detail }) => detail.alerts?.episodes);
    const alerters = watchers.filter(({ detail }) => detail.alerts!.episodes!.includes(subject));
    const reached = alerters.flatMap(({ detail }) => detail.alerts!.destinations)
      .filter(({ available }) => available).map(({ mark }) => mark);
    const isCovered = alerters.length > 0 && marksOf(status).every((mark) => reached.includes(mark));
    const turn = watchers.filter((other) => goesBefore(other, status)).length;
    if (nowMs - sinceMs < this.times.patienceMs + (isCovered ? 0 : turn * TURN_MS)) return;
    const freeBytes = diskOf(subject, [status, ...others])?.free_bytes ?? null;
    const episode = { subject, sinceMs, isOwn: !isCovered, freeBytes };
    if (!isCovered) this.#raiseAlert(episode, problems, status, nowMs);
    this.episodes.add(episode);
  }

  #isOver({ subject, freeBytes }: Episode, fleet: Readings[], nowMs: number): boolean {
    if (nowMs - this.#clearSinceMs.getOrInsert(subject, nowMs) < this.times.steadyMs) return false;
    if (subject === ARCHIVING) return true;
    // A forecast wavers, and starts anew with each restart, so the end of the warning does not prove that there is
    // room.
    const disk = diskOf(subject, fleet);
    return disk !== undefined &&
      (disk.free_bytes > RECOVERY_FACTOR * (freeBytes ?? 0) ||
        (disk.steady_days_left ?? 0) > 2 * DISK_WARNING_DAYS);
  }

  /** Raises the alert about the episode's start, or about its end when `problems` is empty. */
  #raiseAlert(
    { subject, sinceMs }: Episode,
    problems: Problem[],
    { instance, node }: Status,
    nowMs: number,
  ): void {
    const [start, end] = subject === ARCHIVING
      ? ["archiving_stalled", "archiving_resumed"] as const
      : ["disk_filling", "disk_ok"] as const;
    const kind = problems.length > 0 ? start : end;
    this.raise({
      alert_id: alertIdOf(kind, subject, instance, node, String(sinceMs)),
      kind,
      alerted_at: new Date(nowMs).toISOString(),
      instance,
      node: subject === ARCHIVING ? node : subject.slice(DISK_OF.length),
      since: new Date(sinceMs).toISOString(),
      problems: problems.slice(0, MAX_PROBLEMS),
    });
  }
}
