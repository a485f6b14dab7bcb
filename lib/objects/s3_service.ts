/** The requests to an S3 service: their time limits, their conditions, and their failures in plain words. */
import { createHash } from "node:crypto";
import { ListObjectsV2Command, S3Client, type S3ClientConfig, S3ServiceException } from "@aws-sdk/client-s3";
import { Failure, messageOf, Unusable, UsageError } from "../base/errors.ts";
import { Health } from "../runtime/health.ts";
import { log } from "../runtime/log.ts";
import { explainUnreachable } from "../runtime/network.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { AccessDenied, MAX_PARALLEL_READS, ObjectChanged, StoreAway } from "./object_store.ts";

/** A request gets this long, and more for the size of its object. */
const TIMEOUT_MS = 15_000;
const SLOWEST_BYTES_PER_MS = 20;
/** The SDK's own limit is 50. A reindex leaves half of these to the archiver, which needs 64 at most, and the console. */
const SOCKETS = { maxSockets: 2 * MAX_PARALLEL_READS };
const TOO_MANY_REQUESTS = 429;
const INSUFFICIENT_STORAGE = 507;
/** Another conditional write to the same key was under way. */
const CONFLICT = 409;
const CONDITION_STATUSES = [CONFLICT, 412, 501];
/** NoSuchKey answers If-Match for an object that has gone. The others come from services without conditions. */
const CONDITION_CODES = ["NoSuchKey", "NotImplemented", "InvalidArgument", "InvalidRequest"];

/** The actions on a bucket, by the names that a policy gives them. */
type Action = "ListBucket" | "GetObject" | "PutObject" | "DeleteObject" | "AbortMultipartUpload";

type Condition = { IfMatch?: string; IfNoneMatch?: "*" };

class NotS3 extends Error {}

export function concernsCondition(error: unknown): error is S3ServiceException {
  return error instanceof S3ServiceException &&
    (CONDITION_STATUSES.includes(error.$metadata.httpStatusCode!) || CONDITION_CODES.includes(error.name));
}

/** The SDK has no time limit unless it is given one, and none that covers reading a body. */
export class Deadline implements Disposable {
  readonly options: { abortSignal: AbortSignal };
  readonly #expiry = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(closing: AbortSignal) {
    this.options = { abortSignal: AbortSignal.any([this.#expiry.signal, closing]) };
    this.allowFor(0);
  }

  get passed(): boolean {
    return this.#expiry.signal.aborted;
  }

  allowFor(bytes: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#expiry.abort(), TIMEOUT_MS + bytes / SLOWEST_BYTES_PER_MS);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
  }
}

export function unlessAbsent<Reply>(request: Promise<Reply>): Promise<Reply | null> {
  return request.catch((error) => error.name === "NoSuchKey" ? null : Promise.reject(error));
}

/** Whether the store stays unhealthy until this very action succeeds. An upload that got no answer may have arrived. */
function isLasting(error: unknown, action: Action): boolean {
  if (!(error instanceof S3ServiceException)) return error instanceof NotS3;
  if (action !== "PutObject") return action !== "ListBucket" && error.name === "AccessDenied";
  const status = error.$metadata.httpStatusCode!;
  return status < 500 || status === INSUFFICIENT_STORAGE;
}

function kindOf(error: unknown): typeof Failure {
  const { name } = error as Error;
  if (name === "AccessDenied") return AccessDenied;
  if (!(error instanceof S3ServiceException)) return error instanceof NotS3 ? Failure : StoreAway;
  const status = error.$metadata.httpStatusCode!;
  return status >= 500 || status === TOO_MANY_REQUESTS || name === "RequestTimeout" ? StoreAway : Failure;
}

function credentialsOf(settings: Settings): S3ClientConfig["credentials"] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = settings;
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: settings.AWS_SESSION_TOKEN };
  }
  // On AWS itself the SDK can find a profile or the machine's role.
  if (!accessKeyId && !secretAccessKey && !settings.AWS_ENDPOINT_URL) return undefined;
  throw new UsageError("S3_BUCKET needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

export function contentMd5(bytes: Uint8Array): string {
  return createHash("md5").update(bytes).digest("base64");
}

export interface ConditionalWrite {
  key: string;
  /** A version, null for no object, or undefined for no condition. */
  expected: string | null | undefined;
  /** Makes the request, and resolves with the service's reply. */
  send(condition: Condition, request: Deadline): Promise<{ ETag?: string }>;
  /** The version that the key has now, or null. */
  currentVersion(): Promise<string | null>;
  isOptional?: boolean;
}

export class S3Service {
  readonly health: Health = new Health("S3");
  readonly location: string;
  readonly client: S3Client;
  /** False once the service has refused a condition that held. */
  takesConditions = true;
  readonly #service: string;
  readonly #closing = new AbortController();
  /** The action that the service last refused. A full bucket or a narrow policy is not mended when another succeeds. */
  #refused: Action | null = null;

  constructor(readonly bucket: string, settings: Settings) {
    const endpoint = settings.AWS_ENDPOINT_URL;
    this.location = `s3://${bucket}`;
    this.#service = endpoint ? new URL(endpoint).host : `AWS ${settings.AWS_DEFAULT_REGION}`;
    this.client = new S3Client({
      region: settings.AWS_DEFAULT_REGION,
      credentials: credentialsOf(settings),
      endpoint,
      forcePathStyle: endpoint !== undefined,
      followRegionRedirects: endpoint === undefined,
      defaultsMode: "standard",
      requestHandler: { httpAgent: SOCKETS, httpsAgent: SOCKETS },
      // The second attempt is for a kept connection that the server has closed. The caller waits out an outage.
      maxAttempts: 2,
      // Many S3 services refuse the SDK's newer checksums, and all know Content-MD5.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
    });
  }

  /** Rejects with `ObjectChanged` when the service finds another version than the expected one. */
  async write(write: ConditionalWrite): Promise<void> {
    const { key, expected } = write;
    if (expected === undefined || !this.takesConditions) return void await this.#write(write, {});
    const refusal = await this.#write(
      write,
      expected === null ? { IfNoneMatch: "*" } : { IfMatch: expected },
    );
    if (refusal === null) return;
    // Some services do not know these conditions, and some refuse them although they hold.
    if (refusal === CONFLICT || await write.currentVersion() !== expected) throw new ObjectChanged(key);
    await this.#write(write, {});
    this.takesConditions = false;
    log.warn(
      `${this.#service} refuses conditional writes (${refusal}), so only a lock keeps two archivers apart`,
    );
  }

  /** Resolves with the status with which the service refused the condition, or with null once the object is stored. */
  #write({ send, isOptional }: ConditionalWrite, condition: Condition): Promise<number | null> {
    return this.run("PutObject", async (request) => {
      try {
        // A web server at the wrong address says 200 to anything, and the flight would be gone.
        if (!(await send(condition, request)).ETag) throw new NotS3();
        return null;
      } catch (error) {
        if (Object.keys(condition).length === 0 || !concernsCondition(error)) throw error;
        return error.$metadata.httpStatusCode!;
      }
    }, isOptional);
  }

  /** The objects whose keys begin with `prefix`, in order, from the first that follows `after`. */
  async *list(
    prefix: string,
    after?: string,
  ): AsyncGenerator<{ key: string; sizeBytes: number; version: string }> {
    let token: string | undefined;
    do {
      const command = new ListObjectsV2Command({
        Bucket: this.bucket,
        Prefix: prefix,
        StartAfter: token ? undefined : after,
        ContinuationToken: token,
      });
      const page = await this.run("ListBucket", ({ options }) => this.client.send(command, options));
      for (const { Key, Size, ETag } of page.Contents ?? []) {
        // A key that ends in "/" is a folder made in some S3 console.
        if (!Key!.endsWith("/")) yield { key: Key!, sizeBytes: Size ?? 0, version: ETag ?? "" };
      }
      token = page.NextContinuationToken;
    } while (token);
  }

  close(): void {
    this.#closing.abort();
    this.client.destroy();
  }

  /** With `isOptional`, a refusal still rejects, but is not an outage. */
  async run<Result>(
    action: Action,
    send: (request: Deadline) => Promise<Result>,
    isOptional = false,
  ): Promise<Result> {
    using deadline = new Deadline(this.#closing.signal);
    try {
      const result = await send(deadline);
      // A policy can allow an action on the tables, and deny it on the records.
      if (this.#refused === action && (!isOptional || action === "DeleteObject")) this.#refused = null;
      if (!this.#refused) this.health.up();
      return result;
    } catch (cause) {
      if (this.#closing.signal.aborted) throw new Failure(`${this.location} was closed`, { cause });
      if ((cause as Error).name === "InvalidObjectState") {
        throw new Unusable(`the object is in cold storage at ${this.#service}: restore it first`, { cause });
      }
      const reason = deadline.passed ? `${this.#service} does not answer` : this.#explain(cause, action);
      const failure = new (kindOf(cause))(`${this.location}: ${reason}`, { cause });
      if (isOptional && cause instanceof S3ServiceException) throw failure;
      if (isLasting(cause, action)) this.#refused = action;
      this.health.down(failure);
      throw failure;
    }
  }

  #explain(error: unknown, action: Action): string {
    const service = this.#service;
    switch ((error as Error).name) {
      case "NoSuchBucket":
        return `the bucket does not exist at ${service}: create it, or check S3_BUCKET`;
      case "InvalidAccessKeyId":
        return `${service} does not know these credentials: check AWS_ACCESS_KEY_ID`;
      case "SignatureDoesNotMatch":
        return `${service} refused the credentials: check AWS_SECRET_ACCESS_KEY`;
      case "CredentialsProviderError":
        return "no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
      case "AccessDenied":
        // AWS also says this of an absent key, to an account that may not list the whole bucket.
        return `access is denied: the account needs s3:${action}` +
          (action === "GetObject" ? ", and s3:ListBucket with no condition on the prefix" : "");
      case "RequestTimeTooSkewed":
        return `${service} refuses this machine's time: set its clock`;
      case "ExpiredToken":
        return "the temporary credentials have expired: renew them and AWS_SESSION_TOKEN";
      case "AuthorizationHeaderMalformed":
      case "PermanentRedirect":
        return `the bucket is in another region (${messageOf(error)}): check AWS_DEFAULT_REGION`;
      default:
        if (error instanceof NotS3 || /Deserialization error|Parse Error/.test(messageOf(error))) {
          return `${service} does not answer as S3 does: check AWS_ENDPOINT_URL`;
        }
        if (error instanceof S3ServiceException) {
          return `${service} answered ${error.$metadata.httpStatusCode} ${error.name} (${error.message})`;
        }
        return explainUnreachable(error, service, "NODE_EXTRA_CA_CERTS");
    }
  }
}
