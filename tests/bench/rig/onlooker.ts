import assert from "node:assert/strict";
import { sleep } from "../../../lib/runtime/wait.ts";
import type { RoleProcess } from "../../support/process.ts";

/** What the console asks for again and again while it shows the live map, with the pause between two requests in ms. */
const POLLS = { "/api/console/aircraft": 1_000, "/api/status": 2_000, "/api/messages": 4_000 };

/** Makes the requests of a browser that shows the live map, and of a program that listens to /api/events. */
export class Onlooker {
  /** All that /api/events has sent. */
  events = "";

  constructor(private readonly role: RoleProcess) {}

  /** Resolves once `signal` has aborted. */
  async watch(signal: AbortSignal): Promise<void> {
    await this.#openMap();
    const polls = Object.entries(POLLS).map(async ([path, pauseMs]) => {
      for (; !signal.aborted; await sleep(pauseMs, signal)) await this.role.json(path);
    });
    await Promise.all([...polls, this.#listen(signal)]);
  }

  async #openMap(): Promise<void> {
    // The page's files, the outlines of the countries and the names of places are each held by the role once asked for.
    const atlas = Object.keys((await import("../../../dist/atlas.js")).default);
    const files = ["places.json", atlas.find((name) => name.startsWith("countries-10m"))];
    for (const path of ["/", ...files.map((name) => `/assets/${name}`), "/api/console/trails"]) {
      const response = await this.role.fetch(path);
      await response.bytes();
      assert(response.ok, `${path} answered ${response.status}`);
    }
  }

  async #listen(signal: AbortSignal): Promise<void> {
    const reader = (await this.role.fetch("/api/events")).body!.getReader();
    const decoder = new TextDecoder();
    const ended = new Promise<null>((resolve) => signal.addEventListener("abort", () => resolve(null)));
    while (!signal.aborted) {
      const read = await Promise.race([reader.read(), ended]);
      assert(!read?.done, "/api/events ended");
      this.events += decoder.decode(read?.value, { stream: true });
    }
    await reader.cancel();
  }
}
