import { type Context, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Fleet } from "../../lib/bus/types.ts";
import type { Site } from "../../lib/protocol/console.ts";
import type { Status } from "../../lib/protocol/status.ts";
import type { Polled } from "./hooks.ts";
import type { Inbox } from "./inbox.ts";
import type { Theme } from "./theme.ts";

/** What every page may need. */
export interface Shared {
  site: Site;
  /** The server's time, which a page takes in place of the browser's. */
  now: string;
  /** Null for a viewer. */
  status: Status | null;
  fleet: Polled<Fleet>;
  inbox: Inbox;
}

export const SharedContext: Context<Shared | null> = createContext<Shared | null>(null);
/** The theme has a context of its own, so that canvases are redrawn only when the theme changes. */
export const ThemeContext: Context<Theme> = createContext<Theme>("light");

export function useShared(): Shared {
  return useContext(SharedContext)!;
}

/** The instance's status. Only a page that is closed to viewers may call this. */
export function useStatus(): Status {
  const { status } = useShared();
  if (!status) throw new Error("a viewer is given no status, and this page needs one");
  return status;
}
