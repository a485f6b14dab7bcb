import { createHash } from "node:crypto";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
  type S3ClientConfig,
} from "@aws-sdk/client-s3";
import { Failure, messageOf, UsageError } from "../runtime/errors.ts";
import { Health } from "../runtime/health.ts";
import { explainUnreachable } from "../runtime/network.ts";
import type { Settings } from "../runtime/settings/table.ts";
import type { ObjectStore } from "./object_store.ts";

/** A request gets this long, and an upload more for its size. */
const TIMEOUT_MS = 15_000;
const SLOWEST_BYTES_PER_MS = 20;

function credentialsOf(settings: Settings): S3ClientConfig["credentials"] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = settings;
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: settings.AWS_SESSION_TOKEN };
  }
  // On AWS itself the SDK can find a profile or the machine's role.
  if (!accessKeyId && !secretAccessKey && !settings.AWS_ENDPOINT_URL) return undefined;
  throw new UsageError("S3_BUCKET needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

/** Objects in a bucket of AWS or of any S3 service. The only importer of the AWS SDK. */
export class S3Store implements ObjectStore {
  readonly health: Health = new Health("S3");
  readonly location: string;
  readonly #client: S3Client;
  readonly #service: string;
  readonly #closing = new AbortController();
  #writesFail = false;

  constructor(private readonly bucket: string, settings: Settings) {
    const endpoint = settings.AWS_ENDPOINT_URL;
    this.location = `s3://${bucket}`;
    this.#service = endpoint ? new URL(endpoint).host : `AWS ${settings.AWS_DEFAULT_REGION}`;
    this.#client = new S3Client({
      region: settings.AWS_DEFAULT_REGION,
      credentials: credentialsOf(settings),
      endpoint,
      forcePathStyle: endpoint !== undefined,
      followRegionRedirects: endpoint === undefined,
      defaultsMode: "standard",
      // The second attempt is for a kept connection that the server has closed. Outages are the caller's.
      maxAttempts: 2,
      // Many S3 services refuse the SDK's newer checksums, and all know Content-MD5.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
    });
  }

  async put(key: string, gzipped: Uint8Array): Promise<void> {
    const command = new PutObjectCommand({
      Bucket: this.bucket,
      Key: key,
      Body: gzipped,
      ContentType: "application/json",
      ContentEncoding: "gzip",
      ContentMD5: createHash("md5").update(gzipped).digest("base64"),
    });
    await this.#run(async (options) => {
      try {
        await this.#client.send(command, options);
        this.#writesFail = false;
      } catch (error) {
        this.#writesFail = (error as Error).name === "AccessDenied";
        throw error;
      }
    }, gzipped.length);
  }

  get(key: string): Promise<Uint8Array | null> {
    return this.#run(async (options) => {
      try {
        const { Body } = await this.#client.send(
          new GetObjectCommand({ Bucket: this.bucket, Key: key }),
          options,
        );
        return await Body!.transformToByteArray();
      } catch (error) {
        if ((error as Error).name === "NoSuchKey") return null;
        throw error;
      }
    });
  }

  async delete(key: string): Promise<void> {
    await this.#run((options) =>
      this.#client.send(new DeleteObjectCommand({ Bucket: this.bucket, Key: key }), options)
    );
  }

  async *list(prefix: string): AsyncGenerator<string> {
    let token: string | undefined;
    do {
      const command = new ListObjectsV2Command({
        Bucket: this.bucket,
        Prefix: prefix,
        ContinuationToken: token,
      });
      const page = await this.#run((options) => this.#client.send(command, options));
      // A key that ends in "/" is a folder made in some S3 console.
      for (const { Key } of page.Contents ?? []) if (!Key!.endsWith("/")) yield Key!;
      token = page.NextContinuationToken;
    } while (token);
  }

  async check(): Promise<void> {
    // Unlike HeadBucket, a listing's failure comes with its reason.
    const command = new ListObjectsV2Command({ Bucket: this.bucket, Prefix: "flights/", MaxKeys: 1 });
    await this.#run((options) => this.#client.send(command, options));
  }

  close(): void {
    this.#closing.abort();
    this.#client.destroy();
  }

  async #run<Result>(
    request: (options: { abortSignal: AbortSignal }) => Promise<Result>,
    bytes = 0,
  ): Promise<Result> {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS + bytes / SLOWEST_BYTES_PER_MS);
    try {
      const result = await request({ abortSignal: AbortSignal.any([timeout.signal, this.#closing.signal]) });
      // An account that may read and not write is not mended by a read.
      if (!this.#writesFail) this.health.up();
      return result;
    } catch (cause) {
      const reason = timeout.signal.aborted ? `${this.#service} does not answer` : this.#explain(cause);
      const failure = new Failure(`${this.location}: ${reason}`, { cause });
      if (!this.#closing.signal.aborted) this.health.down(failure);
      throw failure;
    } finally {
      clearTimeout(timer);
    }
  }

  #explain(error: unknown): string {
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
        return "access is denied: the account needs s3:ListBucket, GetObject, PutObject and DeleteObject";
      case "AuthorizationHeaderMalformed":
      case "PermanentRedirect":
        return `the bucket is in another region (${messageOf(error)}): check AWS_DEFAULT_REGION`;
      default:
        return explainUnreachable(error, service, "NODE_EXTRA_CA_CERTS");
    }
  }
}
