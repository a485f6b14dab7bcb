import { join } from "node:path";
import { FolderStore } from "../../lib/objects/folder_store.ts";
import { sampleFlight, store } from "../lib/archive/sample_flights.ts";
import { runProgram } from "../support/child.ts";
import { overwritePage } from "../support/damage.ts";
import { startRole } from "../support/process.ts";
import { testWith } from "../support/test.ts";
import { startBrowser, visit } from "./browser.ts";

testWith(
  ["chromium"],
  "the console tells of a damaged index, and of incomplete results until it is made again",
  async () => {
    await using role = await startRole("start");
    await role.stop();
    await store(new FolderStore(join(role.dataDir, "archive")), sampleFlight("one"));
    overwritePage(join(role.dataDir, "index.db"), 0);
    // The rebuild cannot get past a pipe in the archive until something is written to the pipe.
    const pipe = join(role.dataDir, "archive", "flights", "slow.json");
    await runProgram("mkfifo", [pipe]);
    await role.restart();

    await using browser = await startBrowser();
    await using console = await visit(browser, `${role.url}/#/overview`);
    await console.sees("Damage was found in index.db");
    await console.sees("The history may be incomplete");
    await console.follow("History");
    await console.sees("These results may be incomplete");
    await console.sees("No flights found so far", "Flights");

    await Deno.writeTextFile(pipe, "{}");
    await role.untilStatus("a whole index", ({ detail }) => detail.index_warning === null);
    await console.press("Search");
    await console.sees("XAA42", "Flights");
    await console.page.getByText("These results may be incomplete").waitFor({ state: "detached" });
    console.assertClean();
  },
);
