/** What relays, stores and bridges put under `detail` in /api/status. */

export interface TopicDepth {
  topic: string;
  depth: number;
}

/** A store as a relay sees it. */
export interface PoolStoreStatus {
  instance_id: string;
  address: string;
  /** From 0 to 1. An unreachable store rates 0. */
  availability: number;
  reachable: boolean;
  /** How many of this relay's references point at it. */
  references: number;
  last_poll_at: string | null;
  /** What is wrong. */
  detail: string | null;
}

export interface PeerStatus {
  instance_id: string;
  address: string;
  reachable: boolean;
  last_sync_at: string | null;
  detail: string | null;
}

/** A relay or store that this role calls. */
export interface LinkStatus {
  /** Null until it has answered. */
  instance_id: string | null;
  address: string;
  reachable: boolean;
  detail: string | null;
}

/** `detail.relay` */
export interface RelayDetail {
  instance_id: string;
  /** References by topic: the 100 deepest, deepest first. */
  topics: TopicDepth[];
  /** `backlog` waits in the pipe; `in_flight` also counts what workers are handing to a store. */
  pipe: { backlog: number; in_flight: number; max_in_flight: number; workers: number };
  stores: PoolStoreStatus[];
  peers: PeerStatus[];
  /** The relays of RELAY_URLS, other than this one. */
  relays: LinkStatus[];
  /** The latest merge with any peer. */
  last_sync_at: string | null;
  /** The size of what remembers drops. */
  dropped_ranges: number;
  failure_file: { path: string; bytes: number; max_bytes: number };
}

/** `detail.store` */
export interface StoreDetail {
  instance_id: string;
  availability: number;
  /** Messages by topic: the 100 deepest, deepest first. */
  topics: TopicDepth[];
  messages: number;
  bytes: number;
  max_bytes: number;
  /** How long a commit has taken lately. */
  commit_ms: number;
  relays: LinkStatus[];
}

/** `detail.bridge` */
export interface BridgeDetail {
  topic: string;
  relays: LinkStatus[];
  stores: LinkStatus[];
  last_delivery_at: string | null;
}
