import type { BridgeDetail, RelayDetail, StoreDetail } from "../../lib/relay/status.ts";
import type { Env } from "./child.ts";
import { type RoleProcess, startRole } from "./process.ts";

export const QUICK_POOL: Env = { RELAY_POLL_SECONDS: 0.2, RELAY_SYNC_SECONDS: 0.2 };

interface Listed {
  instance_id: string;
  index: string;
  topic: string;
}

export function startRelay(env: Env = {}): Promise<RoleProcess> {
  return startRole("relay", { ...QUICK_POOL, ...env });
}

/** Resolves once it has joined a relay. */
export async function startStore(id: string, relayUrls: string[], env: Env = {}): Promise<RoleProcess> {
  const store = await startRole("store", {
    ...QUICK_POOL,
    INSTANCE_ID: id,
    RELAY_URLS: relayUrls.join(),
    ...env,
  });
  return store.ready();
}

/** Posts when there is a body, which is sent as it is if it is text. The token is the role's own unless given. */
export async function call(
  role: RoleProcess,
  path: string,
  body?: unknown,
  token = role.env.RELAY_TOKEN,
): Promise<{ status: number; headers: Headers; json: ReturnType<typeof JSON.parse> }> {
  const response = await role.fetch(path, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    ...body === undefined
      ? {}
      : { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) },
  });
  return { status: response.status, headers: response.headers, json: await response.json() };
}

export async function referencesAt(relay: RoleProcess, topic: string): Promise<Listed[]> {
  const { json } = await call(relay, `/references?topic=${topic}&limit=10000`);
  return json.references.map((text: string) => JSON.parse(text));
}

/** The messages of a topic in the relay's order, each fetched from the store that its reference names. */
export async function messagesAt(
  relay: RoleProcess,
  topic: string,
  stores: RoleProcess[],
): Promise<unknown[]> {
  const references = await referencesAt(relay, topic);
  const byIndex = new Map<string, unknown>();
  for (const store of stores) {
    const indices = references.filter((it) => it.instance_id === store.env.INSTANCE_ID).map((it) => it.index);
    const { json } = await call(store, "/messages/fetch", { indices });
    for (const { index, message } of json.messages) byIndex.set(index, message);
  }
  return references.map(({ index }) => byIndex.get(index));
}

export async function detailOf(
  role: RoleProcess,
): Promise<{ relay: RelayDetail; store: StoreDetail; bridge: BridgeDetail }> {
  return (await role.status()).detail as never;
}
