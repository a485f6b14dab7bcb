/** Which hop of the pipeline a dependency, a role or a spool belongs to. */
import { HOP_NAMES, type HopName } from "../protocol/health.ts";
import type { DependencyStatus, Readings } from "../protocol/status.ts";

/** The hop that a dependency stands for, by the dependency's name. */
const HOP_OF_DEPENDENCY: [RegExp, HopName][] = [
  [/^RabbitMQ/, "broker"],
  [/^(S3|Archive folder)$/, "archive"],
  [/^(The|A) relay$/, "relay"],
  [/^The pool of stores$/, "store"],
  [/^The spool's disk$/, "receiver"],
  [/^The processor/, "processor"],
  [/^The archiver/, "archiver"],
];

const HOP_OF_SPOOL = new Map<string, HopName>([
  ["queue.db", "receiver"],
  ["completed_flights.db", "processor"],
  ["s3.db", "archiver"],
]);

export function hopOfDependency({ name }: DependencyStatus): HopName | null {
  return HOP_OF_DEPENDENCY.find(([pattern]) => pattern.test(name))?.[1] ?? null;
}

/** Null for an agent, which is no hop, and for `start`, which is several. */
export function hopOfRole(role: string | null): HopName | null {
  return HOP_NAMES.find((name) => name === role) ?? null;
}

export function hopOfSpool(name: string): HopName | null {
  return HOP_OF_SPOOL.get(name) ?? null;
}

/** The dependencies by which these instances reach a hop. */
export function linksTo(hop: HopName, statuses: Readings[]): DependencyStatus[] {
  return statuses.flatMap(({ dependencies }) => dependencies.filter((one) => hopOfDependency(one) === hop));
}
