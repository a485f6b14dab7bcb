import * as fc from "fast-check";
import assert from "node:assert/strict";
import { join } from "node:path";
import { envLine, parseEnvFile } from "../../../lib/runtime/settings/env_file.ts";
import { loadSettings } from "../../../lib/runtime/settings/load.ts";
import { VERSION } from "../../../lib/runtime/version.ts";
import { ROOT } from "../../support/process.ts";
import { settingsPage } from "../../support/settings_page.ts";
import { tempFolder } from "../../support/temp.ts";

function envFile(content) {
  const path = join(tempFolder(), "test.env");
  Deno.writeFileSync(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
  return path;
}

Deno.test("a flag beats the environment, which beats the env file; blank means unset", () => {
  const settings = loadSettings({
    flags: { NODE_NAME: "flag" },
    environment: { NODE_NAME: "environment", RECEIVER_NAME: "environment", DATA_DIR: " ", MQTT_HOST: "" },
    envFile: envFile("NODE_NAME=file\nRECEIVER_NAME=file\nDATA_DIR=file\nBATCH_LINGER_MS=\n"),
  });
  const { NODE_NAME, RECEIVER_NAME, DATA_DIR, MQTT_HOST, BATCH_LINGER_MS } = settings;
  assert.deepEqual([NODE_NAME, RECEIVER_NAME, DATA_DIR], ["flag", "environment", "file"]);
  assert.deepEqual([MQTT_HOST, BATCH_LINGER_MS], [undefined, 1_000]);
});

Deno.test("env files read the same as people save them", () => {
  const text =
    '# roof\r\n\r\nexport RECEIVER_NAME = "My roof" # here\r\nRECEIVER_SOURCES=a:1:external, [::1]:2:978\r\n';
  const utf16 = new Uint8Array(Uint16Array.from(`\uFEFF${text}`, (letter) => letter.charCodeAt(0)).buffer);
  for (const content of [text, `\uFEFF${text}`, utf16]) {
    const settings = loadSettings({ envFile: envFile(content) });
    assert.equal(settings.RECEIVER_NAME, "My roof");
    assert.deepEqual(settings.RECEIVER_SOURCES, [{ host: "a", port: 1, tag: "EXTERNAL" }, {
      host: "::1",
      port: 2,
      tag: "978",
    }]);
  }
});

Deno.test("a wrong setting is named with its value, unless that is a secret", () => {
  const cases = [
    [{ LATITUDE: "51,5", LONGITUDE: "0" }, /LATITUDE must be a number \(with a point.*"51,5"/],
    [{ LATITUDE: "51.5" }, /set both/],
    [{ FLIGHT_TTL_SECONDS: "1" }, /from 2/],
    [{ RECEIVER_SOURCES: "pi:30005" }, /host:port:tag/],
    [
      { REDIS_URL: "http://user:hunter2@host" },
      /REDIS_URL must be a URL that starts with redis:\/\/ or rediss:\/\/$/,
    ],
  ];
  for (const [environment, message] of cases) assert.throws(() => loadSettings({ environment }), message);
  assert.throws(
    () => loadSettings({ envFile: envFile("A=1\nADMIN_TOKEN hunter2") }),
    /line 2: expected NAME=value[^2]*$/,
  );
});

Deno.test("any value survives being written to an env file", () =>
  fc.assert(
    fc.property(fc.string(), (value) => parseEnvFile(envLine("A", value), "test").A === value),
    { seed: 1, numRuns: 2_000 },
  ));

Deno.test("docs/settings.md is the settings table, and the version is deno.json's", () => {
  const cells = (page) => page.replace(/ +/g, " ").replace(/-{3,}/g, "---");
  const page = Deno.readTextFileSync(join(ROOT, "docs/settings.md"));
  assert.equal(cells(page), cells(settingsPage()), "run tests/support/settings_page.ts");
  assert.equal(JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json"))).version, VERSION);
});
