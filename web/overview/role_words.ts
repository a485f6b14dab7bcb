/** The words in which the overview and the Fleet page describe each role. */
import type { RoleName } from "../../lib/protocol/status.ts";

interface RoleWords {
  title: string;
  /** What `queue.depth` counts, and where that waits. */
  queue: [unit: string, where: string];
  /** The counters that the throughput chart draws, with their labels. */
  flow: Record<string, string>;
}

export const ROLE_WORDS: Record<RoleName, RoleWords> = {
  standalone: {
    title: "All in one",
    queue: ["frames", "waiting in memory"],
    flow: { frames_received: "Frames received", positions: "Positions", frames_rejected: "Rejected" },
  },
  receiver: {
    title: "Receiver",
    queue: ["frames", "waiting in memory"],
    flow: { frames_received: "Frames received", frames_published: "Published", frames_rejected: "Rejected" },
  },
  processor: {
    title: "Processor",
    queue: ["messages", "waiting in RabbitMQ"],
    flow: { frames_processed: "Frames processed", positions: "Positions" },
  },
  archiver: {
    title: "Archiver",
    queue: ["flights", "waiting in RabbitMQ"],
    flow: { flights_archived: "Flights archived" },
  },
  agent: { title: "Agent", queue: ["messages", "waiting"], flow: {} },
  relay: {
    title: "Relay",
    queue: ["references", "waiting for a consumer"],
    flow: {
      messages_accepted: "Messages accepted",
      messages_delivered: "Delivered",
      messages_failed: "Failed",
    },
  },
  store: {
    title: "Store",
    queue: ["messages", "waiting for a consumer"],
    flow: { messages_stored: "Messages stored", messages_removed: "Removed" },
  },
  bridge: {
    title: "Bridge",
    queue: ["references", "waiting at the relays"],
    flow: { frames_published: "Frames published", messages_bridged: "Messages" },
  },
};
