/** The replay's buttons, its slider and its field for a moment. */
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { MS_PER_HOUR, MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import { useAction } from "../app/hooks.ts";
import { localTime, momentMsOf } from "../app/local_time.ts";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText, Field, Form, Select } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { TimeInput } from "../ui/time_input.tsx";
import type { Player } from "./player.ts";

export const SPEEDS = [1, 2, 5, 10, 30, 60, 120];
/** The slider covers an hour, whose start is rounded to a multiple of this. */
const SLIDER_GRAIN_MS = 10 * MS_PER_MINUTE;

interface ControlProps {
  player: Player;
  zone: string;
}

function Slider({ player, zone }: ControlProps): VNode {
  const { timeMs } = player;
  const start = useRef(NaN);
  if (!(timeMs >= start.current && timeMs <= start.current + MS_PER_HOUR)) {
    start.current = Math.round((timeMs - MS_PER_HOUR / 2) / SLIDER_GRAIN_MS) * SLIDER_GRAIN_MS;
  }
  const startMs = start.current;
  const mark = (atMs: number): VNode => <span class="note">{localTime(atMs, zone).slice(11, 16)}</span>;
  return (
    <div class="slider">
      {mark(startMs)}
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={localTime(timeMs, zone)}
        min={0}
        max={MS_PER_HOUR / 1000}
        value={Math.floor((timeMs - startMs) / 1000)}
        onInput={(event) => player.seek(startMs + event.currentTarget.valueAsNumber * 1000)}
      />
      {mark(startMs + MS_PER_HOUR)}
    </div>
  );
}

function LinkDialog({ url, onClose }: { url: string; onClose(): void }): VNode {
  const copying = useAction();
  const [isCopied, setIsCopied] = useState(false);
  const copy = (): Promise<void> =>
    copying.run(() => navigator.clipboard.writeText(url).then(() => setIsCopied(true)));
  return (
    <Dialog title="Link to this moment" onClose={onClose}>
      <div class="stack">
        <Field label="Link" hint="It keeps the time, the view and the selected aircraft.">
          <input readOnly value={url} onFocus={(event) => event.currentTarget.select()} />
        </Field>
        <ErrorText error={copying.error} />
        <div class="row end">
          <button type="button" onClick={onClose}>Close</button>
          {/* A page that is not served over HTTPS or from loopback has no clipboard. */}
          {navigator.clipboard && (
            <button type="button" class="primary" onClick={copy}>{isCopied ? "Copied" : "Copy"}</button>
          )}
        </div>
      </div>
    </Dialog>
  );
}

function MomentForm({ player, zone }: ControlProps): VNode {
  /** Null while the field shows the replay's own time. */
  const [typed, setTyped] = useState<string | null>(null);
  const [error, setError] = useState<string | null>(null);
  const shown = typed ?? localTime(player.timeMs, zone);
  const submit = (): void => {
    const timeMs = momentMsOf(shown, zone, player.endMs);
    if (!(timeMs >= 0)) return setError("type a time, such as 2026-03-01 14:05 or 14:05");
    if (timeMs > player.endMs) return setError("that time is still to come");
    setError(null);
    setTyped(null);
    player.seek(timeMs);
  };
  return (
    <Form class="moment" onSubmit={submit}>
      {/* A running clock could not be edited. */}
      <div onFocusIn={() => player.play(false)}>
        <Field label={`Moment (${zone})`} error={error}>
          <TimeInput value={shown} onChange={setTyped} />
        </Field>
      </div>
      <button type="submit" class={typed === null ? undefined : "primary"}>Go</button>
    </Form>
  );
}

/** `linkOf` gives the link to what is shown. */
export function Controls({ linkOf, ...props }: ControlProps & { linkOf(): string }): VNode {
  const { player } = props;
  const [link, setLink] = useState<string | null>(null);
  const skip = (minutes: number, label: string): VNode => (
    <button
      type="button"
      onClick={() => player.seek(player.timeMs + minutes * MS_PER_MINUTE)}
    >
      {label}
    </button>
  );
  const setSpeed = (speed: string): void => {
    player.speed = Number(speed);
    player.retry();
  };
  const share = (): void => {
    player.play(false);
    setLink(new URL(linkOf(), location.href).href);
  };
  return (
    <section class="replay" aria-label="Replay">
      <div class="transport">
        <button type="button" class="primary" onClick={() => player.play(!player.isPlaying)}>
          <Icon name={player.isPlaying ? "pause" : "play"} /> {player.isPlaying ? "Pause" : "Play"}
        </button>
        <Select
          aria-label="Speed"
          value={String(player.speed)}
          options={SPEEDS.map((speed) => [String(speed), `${speed}×`])}
          onChange={setSpeed}
        />
        {skip(-1, "−1 min")}
        {skip(1, "+1 min")}
        <button type="button" aria-label="Link to this moment" title="Link to this moment" onClick={share}>
          <Icon name="chain" />
        </button>
      </div>
      <Slider {...props} />
      <MomentForm {...props} />
      {link && <LinkDialog url={link} onClose={() => setLink(null)} />}
    </section>
  );
}
