/** The live map. */
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Missing, Sky, SkyTrails } from "../../lib/protocol/console.ts";
import type { LiveRecord } from "../../lib/protocol/flight.ts";
import { api } from "../app/api.ts";
import { useShared } from "../app/context.ts";
import { sentence } from "../app/format.ts";
import { type Polled, useApi, useLoad } from "../app/hooks.ts";
import { daysBefore, secondsOf, zoneOf } from "../app/local_time.ts";
import { go, href, type Route } from "../app/router.ts";
import { LoudButton } from "../history/loud_button.tsx";
import { MissingPeers, Notice } from "../ui/basics.tsx";
import { Empty, Loaded, StaleNotice } from "../ui/states.tsx";
import type { L } from "./leaflet.ts";
import { useLinkedFlight } from "./linked_flight.ts";
import { clickedPlace } from "./map_view.tsx";
import { nowSecondsOf, type Plane, planeOf } from "./plane.ts";
import { useSkyUrl } from "./sky_url.ts";
import { type Moment, SkyView } from "./sky_view.tsx";
import { extended, trackOf, Trails } from "./trails.ts";

const BUSY_SKY_PLANES = 1_000;
/** "What flew over here?" and the range outline cover today and this many days before. */
const DAYS_ASKED = 29;

/** The trails are kept outside the component, so that they survive a visit to another page. */
const trails = new Trails();

interface LiveSky extends Pick<Sky, "missing"> {
  planes: Plane[];
}

/** Polls the aircraft every second, or every two seconds when there are many. */
function useSky(): Polled<LiveSky> {
  const total = useRef(0);
  return useLoad("sky", async () => {
    const { aircraft, missing } = await api<Sky>("console/aircraft");
    const planes = aircraft.map(planeOf);
    trails.update(planes);
    total.current = planes.length;
    return { planes, missing };
  }, total.current > BUSY_SKY_PLANES ? 2_000 : 1_000);
}

/**
 * Fetches the trails when the map opens, and when its tab is shown again. The result lists the processors that did
 * not answer.
 */
function useEarlierTrails(): Polled<Missing[]> {
  const loaded = useLoad("trails", async () => {
    const reply = await api<SkyTrails>("console/trails");
    trails.fill(reply.trails);
    return reply.missing;
  });
  useEffect(() => {
    const refresh = (): void => void (document.hidden || loaded.refresh());
    document.addEventListener("visibilitychange", refresh);
    return () => document.removeEventListener("visibilitychange", refresh);
  }, []);
  return loaded;
}

/**
 * The selected aircraft's row takes the route of its whole flight, so that the table and the panel agree. A row from a
 * processor of the first release also lacks the time of its position.
 */
function completed(plane: Plane, flight: LiveRecord | null): Plane {
  if (plane.hex !== flight?.icao_hex) return plane;
  const positionAtSeconds = plane.positionAtSeconds ??
    (flight.position_at ? secondsOf(flight.position_at) : null);
  return { ...plane, positionAtSeconds, origin: flight.origin, destination: flight.destination };
}

export function MapPage({ route }: { route: Route }): VNode {
  const { site, now } = useShared();
  const url = useSkyUrl(route, (hex, query) => href("map", hex, query));
  const { selected } = url;
  const [isAsking, setIsAsking] = useState(false);
  const sky = useSky();
  const earlier = useEarlierTrails();
  const found = useApi<{ flight: LiveRecord | null }>(
    selected && `console/aircraft/${encodeURIComponent(selected)}`,
    5_000,
  ).data;
  const flight = found?.flight ?? null;
  const missing = sky.data?.missing ?? [];
  const isLeaving = useLinkedFlight(url.flightId, found, missing.length === 0);

  const track = useMemo(() => trackOf(flight?.positions ?? []), [flight]);
  const moment = useMemo((): Moment | null => {
    if (!sky.data) return null;
    const planes = sky.data.planes.map((one) => completed(one, flight));
    const plane = planes.find(({ hex }) => hex === selected);
    return { planes, nowSeconds: nowSecondsOf(planes, now), trails, track: extended(track, plane) };
  }, [sky.data, earlier.data, flight, selected]);

  const timezone = zoneOf(site);
  const askedPeriod = { from: daysBefore(Date.parse(now), DAYS_ASKED, timezone), timezone };
  const ask = (at: { latlng: L.LatLng }): void => {
    go(href("history", null, { near: clickedPlace(at), ...askedPeriod }));
  };
  const head = (
    <>
      <div class="row sky-actions">
        <LoudButton />
        <button type="button" aria-pressed={isAsking} onClick={() => setIsAsking(!isAsking)}>
          What flew over here?
        </button>
      </div>
      {sky.data?.planes.length ? <StaleNotice from={sky} /> : null}
      <MissingPeers what="The aircraft" missing={missing} />
      {missing.length === 0 && <MissingPeers what="The earlier trails" missing={earlier.data ?? []} />}
      {earlier.error && !sky.error && (
        <Notice tone="warn" title="The earlier trails could not be loaded">{sentence(earlier.error)}</Notice>
      )}
      {isLeaving && <Notice tone="info" title="Looking for the linked flight in the archive" />}
    </>
  );
  const empty = (
    <Loaded from={sky}>
      {() => (
        <Empty title="No aircraft just now">
          {!site.is_viewer && (
            <p>
              If you expect some, see the feeds on the <a href="#/overview">overview</a>.
            </p>
          )}
        </Empty>
      )}
    </Loaded>
  );
  return (
    <SkyView
      title="Live map"
      moment={moment}
      url={url}
      flight={flight}
      head={head}
      empty={empty}
      outlinePeriod={site.is_viewer ? undefined : askedPeriod}
      onPlace={isAsking ? ask : undefined}
    >
      {isAsking && (
        <p class="map-note" role="status">
          <strong>Click the place</strong>, or
          <button type="button" onClick={() => ask({ latlng: url.map!.getCenter() })}>
            use the centre
          </button>
        </p>
      )}
    </SkyView>
  );
}
