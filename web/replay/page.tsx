/** The replay of the past sky. */
import type { VNode } from "preact";
import { useCallback, useEffect, useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";
import type { PastSky, SkyFlight } from "../../lib/protocol/history.ts";
import { MS_PER_MINUTE } from "../../lib/protocol/time.ts";
import { apiPath } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { sentence } from "../app/format.ts";
import { useApi } from "../app/hooks.ts";
import { localTime, timeMsOf, zoneOf } from "../app/local_time.ts";
import { href, type Route } from "../app/router.ts";
import { usePlaceMark } from "../map/place_mark.ts";
import { mapStartOf, showStart, useSkyUrl } from "../map/sky_url.ts";
import { type Moment, SkyView } from "../map/sky_view.tsx";
import { extended, trackOf } from "../map/trails.ts";
import { Incomplete, Notice } from "../ui/basics.tsx";
import { Loading } from "../ui/states.tsx";
import { Controls, SPEEDS } from "./controls.tsx";
import { EmptySky } from "./empty_sky.tsx";
import { replayHref } from "./link.ts";
import { Player } from "./player.ts";

const USUAL_SPEED = 10;
const USUAL_AGO_MS = 10 * MS_PER_MINUTE;
/** The demo's history has only flights that had ended when the demo started, so its last hour is thin. */
const DEMO_AGO_MS = 120 * MS_PER_MINUTE;
/** The latest positions take a few seconds to reach a processor. */
const BEHIND_PRESENT_MS = 5_000;
const TABLE_STEP_MS = 250;

/** Loads a flight's whole path. The player holds only the minutes around the moment that is shown. */
function useWholePath(flight: SkyFlight | null): { path?: SkyFlight["positions"]; error: string | null } {
  const query = flight &&
    { icao_hex: flight.aircraft.icao_hex, from: flight.first_message, to: flight.last_message };
  const { data, error } = useApi<PastSky>(query && apiPath("sky", query));
  return { path: data?.flights.find(({ _id }) => _id === flight?._id)?.positions, error };
}

export function ReplayPage({ route }: { route: Route }): VNode {
  const { site, now } = useShared();
  const [, redraw] = useReducer<number, void>((round) => round + 1, 0);
  const [player] = useState(() => new Player(redraw));
  const url = useSkyUrl(route, (hex, ofSky) =>
    replayHref(hex, player.timeMs, {
      speed: player.speed === USUAL_SPEED ? "" : String(player.speed),
      near: route.query.get("near") ?? "",
      timezone: route.query.get("timezone") ?? "",
      ...ofSky,
    }));
  const { query, selected, map } = url;
  const zone = zoneOf(site, query.get("timezone"));
  const place = mapStartOf(query.get("near"));
  const start = url.start ?? place;
  const linkedMs = timeMsOf(query.get("at") ?? "", zone);
  /** The moment that is shown because the time in a link could not be read. */
  const [inPlaceOfLinkMs, setInPlaceOfLinkMs] = useState(NaN);
  player.endMs = Date.parse(now) - BEHIND_PRESENT_MS;

  useLayoutEffect(() => {
    player.speed = SPEEDS.find((speed) => speed === Number(query.get("speed"))) ?? USUAL_SPEED;
    // A link that only selects an aircraft holds the time at which it was rendered. A playing replay has moved on a
    // little since, and must not jump back.
    const slackMs = player.isPlaying ? 2_000 * player.speed : 500;
    if (Number.isNaN(linkedMs)) {
      player.seek(player.timeMs || player.endMs - (site.is_demo ? DEMO_AGO_MS : USUAL_AGO_MS));
      if (query.has("at")) setInPlaceOfLinkMs(player.timeMs);
    } else if (Math.abs(linkedMs - player.timeMs) > slackMs) {
      player.seek(linkedMs);
      if (map) showStart(map, start);
    }
  }, [route]);
  useEffect(() => {
    if (!player.isPlaying) return;
    const timer = setInterval(redraw, TABLE_STEP_MS);
    return () => clearInterval(timer);
  }, [player.isPlaying]);

  const flight = selected ? player.paths.flightAt(selected, player.timeMs) : null;
  const { path, error: pathError } = useWholePath(flight);
  const momentOf = useMemo(() => {
    const [track, timesMs] = [
      trackOf(path ?? []),
      (path ?? []).map(({ timestamp }) => Date.parse(timestamp)),
    ];
    return (): Moment => {
      const { paths, timeMs } = player;
      const planes = paths.planesAt(timeMs);
      const flown = track.slice(0, timesMs.findLastIndex((atMs) => atMs <= timeMs) + 1);
      return {
        planes,
        nowSeconds: timeMs / 1000,
        trails: { of: (hex) => paths.trailAt(hex, timeMs) },
        track: extended(flown, planes.find(({ hex }) => hex === selected)),
      };
    };
  }, [path, selected]);
  const moving = useCallback((): Moment => {
    player.step();
    return momentOf();
  }, [momentOf]);
  const moment = useMemo(() => player.isReady ? momentOf() : null, [momentOf, player.paths, player.timeMs]);

  usePlaceMark(map, place);
  const head = (
    <>
      <Controls player={player} zone={zone} linkOf={url.linkOf} />
      {player.timeMs === inPlaceOfLinkMs && (
        <Notice tone="warn" title="The time in this link could not be read">Type a moment above.</Notice>
      )}
      {player.error && (
        <Notice tone="bad" title="The sky could not be loaded">
          <p role="alert">{sentence(player.error)}</p>
          <button type="button" onClick={() => player.retry()}>Try again</button>
        </Notice>
      )}
      {player.endMs - player.timeMs < MS_PER_MINUTE && (
        <Notice tone="info" title="The replay has reached the present">
          <a href={href("map", selected)}>Go to the live map</a>
        </Notice>
      )}
      {pathError && (
        <Notice tone="warn" title="The whole track could not be loaded">{sentence(pathError)}</Notice>
      )}
      <Incomplete warning={player.warning} />
    </>
  );
  const empty = moment
    ? <EmptySky timeMs={player.timeMs} zone={zone} onSeek={(timeMs) => player.seek(timeMs)} />
    : !player.error && <Loading />;
  return (
    <SkyView
      title="Replay"
      moment={moment}
      moving={player.isPlaying ? moving : undefined}
      url={url}
      flight={flight && { ...flight, positions: path ?? flight.positions }}
      head={head}
      empty={empty}
      start={start}
    >
      <p class="map-note" role="timer">
        Replay <strong>{localTime(player.timeMs, zone)}</strong>
      </p>
    </SkyView>
  );
}
