/** Describes the replies of routes.ts in /api/openapi.json. */
import { z } from "zod";
import { AIRPORT } from "../protocol/schemas/airport.ts";
import { operatorFields } from "../protocol/schemas/flight.ts";
import { named, objectOf, time } from "../protocol/schemas/named.ts";
import { REFERENCE_KINDS } from "./datasets.ts";
import type { OperatorRecord } from "./lookup.ts";

export const OPERATOR_RECORD: z.ZodType<OperatorRecord> = objectOf("OperatorRecord", () => ({
  ...operatorFields(),
  iata_code: z.string().optional(),
}));

export const ROUTE = named("Route", () =>
  z.object({
    ident: z.string(),
    origin: AIRPORT,
    destination: AIRPORT,
    stops: z.array(AIRPORT),
    operator: OPERATOR_RECORD.nullable(),
  }));

const DATASET = named("Dataset", () =>
  z.object({
    kind: z.enum([...REFERENCE_KINDS, "types"]),
    name: z.string(),
    rows: z.int(),
    loaded_at: time(),
    from: z.string(),
  }));

const DOWNLOAD_STATUS = named("DownloadStatus", () =>
  z.object({
    kind: z.enum(REFERENCE_KINDS),
    source: z.string(),
    hosts: z.array(z.string()).describe("The hosts that a download of this kind would contact"),
    state: z.enum(["idle", "waiting", "loading", "loaded", "failed"]),
    progress: z.object({ instance: z.string(), bytes: z.int(), rows: z.int() }).nullable(),
    at: time().nullable().describe("When the latest download ended"),
    detail: z.string().nullable().describe("What the latest download loaded, or why it failed"),
    refresh_at: time().nullable().describe("When REFERENCE_REFRESH_DAYS downloads this kind again"),
  }));
export type DownloadStatus = z.output<typeof DOWNLOAD_STATUS>;

export const DATASET_LIST = named(
  "DatasetList",
  () => z.object({ datasets: z.array(DATASET), downloads: z.array(DOWNLOAD_STATUS) }),
);
export type DatasetList = z.output<typeof DATASET_LIST>;
