import { type CommandTable, runCommandLine } from "./lib/runtime/command.ts";

/** Each command is loaded only when it is run, so that a role holds no library that it does not use. */
export const COMMANDS: CommandTable = {
  start: ["Run the whole pipeline in one process", () => import("./roles/standalone/main.ts")],
  receiver: ["Read feeds and publish their frames", () => import("./roles/receiver/main.ts")],
  processor: ["Turn frames into flights and alerts", () => import("./roles/processor/main.ts")],
  archiver: ["Write completed flights to S3 or a folder", () => import("./roles/archiver/main.ts")],
  agent: ["Run and supervise this node's instances", () => import("./roles/agent/main.ts")],
  relay: ["Take messages over HTTP", () => import("./roles/relay/main.ts")],
  store: ["Hold the messages of relays", () => import("./roles/store/main.ts")],
  bridge: ["Move relayed frames into RabbitMQ", () => import("./roles/bridge/main.ts")],
  decode: ["Print each frame of a recording as JSON", () => import("./roles/commands/decode.ts")],
  import: ["Archive the flights of recordings, traces and logs", () => import("./roles/commands/import.ts")],
  flights: ["Search the archive", () => import("./roles/commands/flights.ts")],
  stats: ["Count the archive's flights", () => import("./roles/commands/stats.ts")],
  export: ["Print one flight", () => import("./roles/commands/export.ts")],
  reindex: ["Rebuild the search index from the archive", () => import("./roles/commands/reindex.ts")],
  compact: ["Write the archive's tables, and apply its limits", () => import("./roles/commands/compact.ts")],
  enrich: ["Apply today's reference data to archived flights", () => import("./roles/commands/enrich.ts")],
  simulate: ["Serve simulated traffic on TCP", () => import("./roles/commands/simulate.ts")],
  record: ["Save a feed to a file", () => import("./roles/commands/record.ts")],
  replay: ["Serve a recording on TCP", () => import("./roles/commands/replay.ts")],
  load: ["Load rules, areas or reference data", () => import("./roles/commands/load.ts")],
  retire: ["Take a processor out of the fleet without loss", () => import("./roles/commands/retire.ts")],
  send: ["Publish to the bus", () => import("./roles/commands/send.ts")],
  watch: ["Print what the bus carries", () => import("./roles/commands/watch.ts")],
  install: ["Set up a node", () => import("./roles/commands/install.ts")],
  doctor: ["Check a node's settings and connections", () => import("./roles/commands/doctor.ts")],
};

if (import.meta.main) Deno.exit(await runCommandLine(COMMANDS, Deno.args));
