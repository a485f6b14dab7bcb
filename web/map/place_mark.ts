import { useEffect, useState } from "preact/hooks";
import type { Coordinates } from "../../lib/protocol/frame.ts";
import { unwrapped } from "./geometry.ts";
import { L } from "./leaflet.ts";

type Place = Coordinates & { radius_m?: number | null };

/** Keeps a place on the map, with its circle, and with a line to where an aircraft was closest. */
export function usePlaceMark(map: L.Map | null, place?: Place | null, closest?: Coordinates | null): void {
  // The world repeats sideways, so the mark is drawn again when the view moves to another copy of the world.
  const [longitudeInView, setLongitudeInView] = useState<number | null>(null);
  useEffect(() => {
    if (!map || !place) return;
    const follow = (): void => setLongitudeInView(unwrapped(place.longitude, map.getCenter().lng));
    map.on("moveend", follow);
    const centre = L.latLng(place.latitude, unwrapped(place.longitude, map.getCenter().lng));
    const style = (className: string): L.PathOptions => ({ className, interactive: false });
    const group = L.layerGroup().addTo(map);
    if (place.radius_m) L.circle(centre, { ...style("place-circle"), radius: place.radius_m }).addTo(group);
    if (closest) {
      const there = L.latLng(closest.latitude, unwrapped(closest.longitude, centre.lng));
      L.polyline([centre, there], style("place-line")).addTo(group);
      L.circleMarker(there, { ...style("closest-point"), radius: 6 }).addTo(group);
    }
    L.circleMarker(centre, { ...style("place-centre"), radius: 4 }).addTo(group);
    return () => {
      map.off("moveend", follow);
      group.remove();
    };
  }, [map, place?.latitude, place?.longitude, place?.radius_m, closest, longitudeInView]);
}
