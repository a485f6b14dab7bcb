import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { StationCoverage } from "../../lib/protocol/statistics.ts";
import type { L } from "../map/leaflet.ts";
import { fitTo, MapView, STATION_ZOOM } from "../map/map_view.tsx";
import { outlinePlaces, useRangeOutlines } from "../map/range_outlines.ts";

export function CoverageMap({ stations }: { stations: StationCoverage[] }): VNode {
  const [map, setMap] = useState<L.Map | null>(null);
  useRangeOutlines(map, stations);
  const ready = (map: L.Map): void => {
    fitTo(map, stations.flatMap(outlinePlaces), STATION_ZOOM + 2);
    setMap(map);
  };
  return (
    <div class="coverage-map">
      <MapView label="The range of each station" onReady={ready} />
    </div>
  );
}
