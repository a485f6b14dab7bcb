import { tmpdir } from "node:os";
import { join } from "node:path";

// Below the range from which systems number outgoing connections, so none takes a port between
// a server's kill and its restart.
const FIRST_PORT = 12_000;
const BLOCKS = 260;
const BLOCK_SIZE = 50;

/** Kept open: the locks last as long as this test file. */
const locks: Deno.FsFile[] = [];
let unused: number[] = [];

function claimBlock(): number[] {
  const folder = join(tmpdir(), `skyfollower-ports-${Deno.uid()}`);
  Deno.mkdirSync(folder, { recursive: true });
  const start = Math.floor(Math.random() * BLOCKS);
  for (let step = 0; step < BLOCKS; step++) {
    const first = FIRST_PORT + (start + step) % BLOCKS * BLOCK_SIZE;
    const lock = Deno.openSync(join(folder, String(first)), { create: true, write: true });
    if (lock.tryLockSync(true)) {
      locks.push(lock);
      return Array.from({ length: BLOCK_SIZE }, (_, offset) => first + offset);
    }
    lock.close();
  }
  throw new Error("every block of test ports is taken");
}

/** A loopback port that is free, and that no other test, in any process, will be given meanwhile. */
export function freePort(): number {
  for (;;) {
    if (unused.length === 0) unused = claimBlock();
    const port = unused.shift()!;
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}

/** Whether something accepts connections on this loopback port. */
export async function isListening(port: number): Promise<boolean> {
  try {
    (await Deno.connect({ hostname: "127.0.0.1", port })).close();
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.ConnectionRefused) return false;
    throw error;
  }
}
