/** Tries what compaction asks of a bucket. It loads the AWS SDK, so it is imported only when there is a bucket. */
import {
  AbortMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
} from "@aws-sdk/client-s3";
import { AccessDenied } from "../objects/object_store.ts";
import { contentMd5, type Deadline, S3Service } from "../objects/s3_service.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { howToPermit, TABLES_PROBE } from "./bucket_policy.ts";
import type { Verdict } from "./finding.ts";

type Action = Parameters<S3Service["run"]>[0];

async function denialsOf(service: S3Service): Promise<Map<Action, AccessDenied>> {
  const { client, bucket } = service;
  const denials = new Map<Action, AccessDenied>();
  /** Sends one request. A denial is noted, and gives null. */
  const attempt = <Reply>(
    action: Action,
    send: (options: Deadline["options"]) => Promise<Reply>,
  ): Promise<Reply | null> =>
    service.run(action, ({ options }) => send(options), true).catch((error) => {
      if (!(error instanceof AccessDenied)) throw error;
      denials.set(action, error);
      return null;
    });
  const probe = { Bucket: bucket, Key: TABLES_PROBE };
  const Body = new TextEncoder().encode("Written by `skyfollower doctor`. It can be deleted.\n");
  const put = new PutObjectCommand({ ...probe, Body, ContentMD5: contentMd5(Body) });
  if (!await attempt("PutObject", (options) => client.send(put, options))) return denials;
  try {
    await attempt(
      "GetObject",
      async (options) =>
        (await client.send(new GetObjectCommand(probe), options)).Body!.transformToByteArray(),
    );
    const upload = await attempt(
      "PutObject",
      (options) => client.send(new CreateMultipartUploadCommand(probe), options),
    );
    const abort = upload && new AbortMultipartUploadCommand({ ...probe, UploadId: upload.UploadId });
    if (abort) await attempt("AbortMultipartUpload", (options) => client.send(abort, options));
  } finally {
    await attempt("DeleteObject", (options) => client.send(new DeleteObjectCommand(probe), options));
  }
  return denials;
}

function verdictOn(denials: Map<Action, AccessDenied>, location: string, settings: Settings): Verdict {
  // Compaction never deletes a table.
  const left = denials.delete("DeleteObject") ? `. ${TABLES_PROBE} stays behind, and does no harm` : "";
  const [denial] = denials.values();
  if (!denial) return `${location}/tables/ can be written and read back${left}`;
  const lacks = [...denials.keys()].map((action) => `s3:${action}`).join(" and ");
  const untried = denials.has("PutObject")
    ? ", so s3:GetObject and s3:AbortMultipartUpload were not tried"
    : "";
  const cost = denials.has("PutObject") || denials.has("GetObject")
    ? "Flights are still archived, but no day is compacted, and no limit on the archive is applied"
    : "Tables are still written, but the parts of an upload that fails stay behind, and take room";
  const remedy = howToPermit(denial, settings);
  return { warning: `the account lacks ${lacks} on ${location}/tables/*${untried}. ${cost}${left}${remedy}` };
}

export async function probeTables(bucket: string, settings: Settings): Promise<Verdict> {
  const service = new S3Service(bucket, settings);
  try {
    return verdictOn(await denialsOf(service), service.location, settings);
  } finally {
    service.close();
  }
}
