import { sha256, sign, tokenMatches } from "./tokens.ts";

/** Names the instance that a peer means to reach. A request that carries it is never passed on again. */
export const PEER_HEADER = "x-skyfollower-peer";
export const PEER_SCHEME = "SkyFollower-Peer";

const MAX_CLOCK_SKEW_MS = 300_000;

export interface PeerRequest {
  /** The console address of the one that is asked, as the bus gives it. */
  consoleUrl: string;
  method: string;
  /** With its query. */
  path: string;
  body: Uint8Array;
}

/**
 * Anyone with an account on the bus can announce a console address, so ADMIN_TOKEN itself is never sent to
 * one. A signature is good for one request to one address, and is no use at any other console.
 */
export function peerAuthorization(token: string, request: PeerRequest, atMs: number = Date.now()): string {
  const { consoleUrl, method, path, body } = request;
  return `${PEER_SCHEME} ${atMs}.${sign(token, "peer", atMs, consoleUrl, method, path, sha256(body))}`;
}

export function isSignedByPeer(token: string, request: PeerRequest, authorization: string): boolean {
  const atMs = parseInt(authorization.slice(PEER_SCHEME.length + 1));
  return Math.abs(Date.now() - atMs) <= MAX_CLOCK_SKEW_MS &&
    tokenMatches(authorization, peerAuthorization(token, request, atMs));
}
