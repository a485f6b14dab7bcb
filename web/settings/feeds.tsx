/** The settings of a receiver's feeds, with the state of each connection. */
import type { VNode } from "preact";
import type { FeedStatus } from "../../lib/protocol/status.ts";
import { useShared } from "../app/context.ts";
import { amount, sentence } from "../app/format.ts";
import { Badge, type Tone } from "../ui/basics.tsx";
import { ErrorText, Field, Select, TextInput } from "../ui/form.tsx";
import { type Draft, type Part, Refusal } from "./draft.ts";
import { FixedNote, RemoveButton, SaveNow } from "./fields.tsx";

const NAME = "RECEIVER_SOURCES";
const KINDS = [["1090", "1090 MHz"], ["978", "978 MHz (UAT)"], ["EXTERNAL", "Someone else's"]] as const;
const USUAL_PORTS: Record<string, string> = { 1090: "30005", 978: "30978", EXTERNAL: "30005" };

interface Row {
  host: string;
  port: string;
  tag: string;
}

function rowOf(text: string): Row {
  const [, host = text, port = "", tag = "1090"] = /^(.*):(\d*):(\w+)$/s.exec(text) ?? [];
  return { host, port, tag: tag.toUpperCase() };
}

function textOf({ host, port, tag }: Row): string {
  return `${host}:${port}:${tag}`;
}

function bare(address: string): string {
  return address.trim().replace(/[[\]]/g, "");
}

/**
 * The feeds in the form that the server takes. They are checked here, because the server's refusal would speak of
 * host:port:tag, which this form never shows.
 */
function checked(texts: string[]): string[] {
  const sources = texts.map(rowOf).map(({ host: typed, port, tag }, at) => {
    const host = bare(typed);
    const isIpv6 = /^[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*$/i.test(host);
    if (!isIpv6 && !/^[^\s:/,]+$/.test(host)) {
      throw new Refusal(
        NAME,
        `the host of feed ${at + 1} must be a name or an address alone, such as piaware.local`,
      );
    }
    if (Number(port) < 1 || Number(port) > 65_535) {
      throw new Refusal(NAME, `the port of feed ${at + 1} must be a number from 1 to 65535`);
    }
    return textOf({ host: isIpv6 ? `[${host}]` : host, port: String(Number(port)), tag });
  });
  const repeated = sources.findIndex((source, at) => sources.indexOf(source) < at);
  if (repeated >= 0) throw new Refusal(NAME, `feed ${repeated + 1} repeats an earlier one`);
  return sources;
}

/**
 * The status of a row's feed. In a container, a loopback host is dialled under another name, so such a feed is found
 * by its place in the list.
 */
function feedOf(row: Row, feeds: FeedStatus[], saved: string[]): FeedStatus | undefined {
  const host = bare(row.host);
  const place = /^(localhost|127\.[\d.]+|::1)$/i.test(host) ? saved.indexOf(textOf(row)) : -1;
  return feeds.find(({ address, tag }, at) =>
    tag === row.tag &&
    (bare(address) === `${host}:${row.port}` || at === place && address.endsWith(`:${row.port}`))
  );
}

function verdictOf({ state, frames, unusable }: FeedStatus): [Tone, string] {
  if (state !== "connected") return state === "down" ? ["bad", "Down"] : ["idle", "Connecting"];
  if (unusable) return ["warn", "Nothing usable"];
  return frames > 0
    ? ["good", `Connected, ${amount(frames, "frames")}`]
    : ["idle", "Connected, no frames yet"];
}

function FeedState({ feed, isEdited }: { feed: FeedStatus | undefined; isEdited: boolean }): VNode {
  const [tone, words] = feed
    ? verdictOf(feed)
    : ["idle" as const, isEdited ? "Not saved yet" : "Not known yet"];
  return (
    <p class="note state">
      <Badge tone={tone}>{words}</Badge> {feed?.detail && sentence(feed.detail)}
    </p>
  );
}

function Fields({ draft }: { draft: Draft }): VNode {
  const { site, status, fleet } = useShared();
  const { instance, settings } = draft.page;
  const live = instance === site.instance
    ? status
    : fleet.data?.instances.find((one) => one.instance === instance)?.status;
  const saved = (settings[NAME].value ?? "").split(",").map((text) => text.trim()).filter(Boolean);
  const rows = (draft.changes[NAME] as string[] | undefined ?? saved).map(rowOf);
  const set = (rows: Row[]): void => draft.edit({ [NAME]: rows.map(textOf) });
  const disabled = draft.isFixed(NAME);
  return (
    <>
      {rows.map((row, at) => {
        const edit = (change: Partial<Row>): void => set(rows.with(at, { ...row, ...change }));
        const hasUsualPort = row.port === USUAL_PORTS[row.tag];
        const feed = feedOf(row, live?.feeds ?? [], saved);
        return (
          <div key={at} class="feed" role="group" aria-label={`Feed ${at + 1}`}>
            <Field label="Host">
              <TextInput
                value={row.host}
                placeholder="piaware.local"
                disabled={disabled}
                onChange={(host) => edit({ host })}
              />
            </Field>
            <Field label="Port">
              <TextInput
                value={row.port}
                disabled={disabled}
                onChange={(port) => edit({ port: port.replace(/\D/g, "") })}
              />
            </Field>
            <Field label="Kind">
              <Select<string>
                value={row.tag}
                options={KINDS}
                disabled={disabled}
                onChange={(tag) => edit({ tag, port: hasUsualPort ? USUAL_PORTS[tag] : row.port })}
              />
            </Field>
            {!disabled && rows.length > 1 && (
              <RemoveButton
                what={`feed ${at + 1}`}
                onClick={() => set(rows.toSpliced(at, 1))}
              />
            )}
            <FeedState feed={feed} isEdited={draft.isEdited} />
          </div>
        );
      })}
      <ErrorText error={draft.errorOf(NAME)} />
      <FixedNote draft={draft} name={NAME} />
      {!disabled && (
        <div class="row">
          <button
            type="button"
            onClick={() => set([...rows, { host: rows.at(-1)?.host ?? "", port: "30005", tag: "1090" }])}
          >
            Add a feed
          </button>
          {draft.isEdited && <SaveNow draft={draft}>Connect</SaveNow>}
        </div>
      )}
      <p class="note">
        The host 127.0.0.1 is the machine on which SkyFollower runs. The usual ports are <b>30005</b>{" "}
        for readsb and dump1090 (Beast, the best choice), <b>30002</b> for their plain text (AVR),{" "}
        <b>30105</b> for MLAT results, and <b>30978</b> for dump978.
      </p>
    </>
  );
}

export const FEEDS: Part = {
  id: "feeds",
  title: "Feeds",
  about: "SkyFollower listens to the decoder that your antenna is plugged into: readsb, dump1090 or dump978.",
  names: [NAME],
  Fields,
  prepare: (changes) => ({ [NAME]: checked(changes[NAME] as string[]) }),
};
