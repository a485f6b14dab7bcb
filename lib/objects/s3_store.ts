import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
} from "@aws-sdk/client-s3";
import type { Health } from "../runtime/health.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { type DeleteOptions, ObjectChanged, type ObjectStore, type VersionedObject } from "./object_store.ts";
import { S3Files } from "./s3_files.ts";
import { concernsCondition, contentMd5, S3Service, unlessAbsent } from "./s3_service.ts";

/** Objects in a bucket of AWS or of any S3 service. The AWS SDK is loaded only through this module. */
export class S3Store implements ObjectStore {
  readonly health: Health;
  readonly location: string;
  readonly files: S3Files;
  readonly #service: S3Service;

  constructor(private readonly bucket: string, settings: Settings) {
    this.#service = new S3Service(bucket, settings);
    this.health = this.#service.health;
    this.location = this.#service.location;
    this.files = new S3Files(this.#service);
  }

  put(key: string, gzipped: Uint8Array, expected?: string | null): Promise<void> {
    const object = {
      Bucket: this.bucket,
      Key: key,
      Body: gzipped,
      ContentType: "application/json",
      ContentEncoding: "gzip",
      ContentMD5: contentMd5(gzipped),
    };
    return this.#service.write({
      key,
      expected,
      send: (condition, request) => {
        request.allowFor(gzipped.length);
        return this.#service.client.send(new PutObjectCommand({ ...object, ...condition }), request.options);
      },
      currentVersion: async () => (await this.getVersioned(key))?.version ?? null,
    });
  }

  async get(key: string): Promise<Uint8Array | null> {
    return (await this.getVersioned(key))?.bytes ?? null;
  }

  getVersioned(key: string): Promise<VersionedObject | null> {
    return this.#service.run("GetObject", async (request) => {
      const command = new GetObjectCommand({ Bucket: this.bucket, Key: key });
      const object = await unlessAbsent(this.#service.client.send(command, request.options));
      request.allowFor(object?.ContentLength ?? 0);
      return object && { bytes: await object.Body!.transformToByteArray(), version: object.ETag ?? "" };
    });
  }

  async delete(key: string, { isOptional = false, expected }: DeleteOptions = {}): Promise<void> {
    const condition = expected !== undefined && this.#service.takesConditions ? { IfMatch: expected } : {};
    const command = new DeleteObjectCommand({ Bucket: this.bucket, Key: key, ...condition });
    const wasRefused = await this.#service.run("DeleteObject", async ({ options }) => {
      try {
        // AWS takes an absent key without a word, and some other services do not.
        await unlessAbsent(this.#service.client.send(command, options));
        return false;
      } catch (error) {
        if (condition.IfMatch === undefined || !concernsCondition(error)) throw error;
        return true;
      }
    }, isOptional);
    if (!wasRefused) return;
    // Some services know conditions for a write, and not for a delete.
    const found = await this.getVersioned(key);
    if (found && found.version !== expected) throw new ObjectChanged(key);
    if (found) await this.delete(key, { isOptional });
  }

  async *list(prefix: string, after?: string): AsyncGenerator<string> {
    for await (const { key } of this.#service.list(prefix, after)) yield key;
  }

  async listMd5s(prefix: string): Promise<Map<string, string>> {
    const md5s = new Map<string, string>();
    for await (const { key, version } of this.#service.list(prefix)) {
      md5s.set(key, version.replaceAll('"', ""));
    }
    return md5s;
  }

  async check(): Promise<void> {
    // Unlike HeadBucket, a listing's failure comes with its reason.
    const command = new ListObjectsV2Command({ Bucket: this.bucket, Prefix: "flights/", MaxKeys: 1 });
    await this.#service.run("ListBucket", ({ options }) => this.#service.client.send(command, options));
  }

  close(): void {
    this.#service.close();
  }
}
