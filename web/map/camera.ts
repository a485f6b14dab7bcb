/**
 * Moves the map for the user: to the first aircraft that appear, to a selected aircraft, and along with a followed
 * one.
 */
import { unwrapped } from "./geometry.ts";
import type { L } from "./leaflet.ts";
import { fitTo, STATION_ZOOM } from "./map_view.tsx";
import { placesOf, type Plane } from "./plane.ts";
import { PLACE_ZOOM } from "./sky_url.ts";

const FIT_ZOOM = 9;
const CLEAR_PX = 60;

export class Camera {
  #followed: Plane | undefined;
  #isZooming = false;
  /** True while the user has not moved the map since the aircraft was selected. */
  #isWatching = true;

  /** `isPlaced` says that a link has already set the view. `onTaken` is called when the user moves the map. */
  constructor(private readonly map: L.Map, private isPlaced: boolean, onTaken: () => void) {
    const take = (): void => {
      this.isPlaced = true;
      this.#isWatching = false;
      this.follow(undefined);
      onTaken();
    };
    map.on("dragstart", take);
    map.on("keydown", ({ originalEvent }) => originalEvent.key.startsWith("Arrow") && take());
    map.on("zoomstart", () => this.#isZooming = true);
    map.on("zoomend", () => this.#isZooming = false);
    // A followed aircraft can only be out of view after a jump, as to a place that was searched for.
    map.on("moveend", () => {
      const place = this.#placeOf(this.#followed);
      if (place && !map.getBounds().contains(place)) take();
    });
  }

  fit(planes: Plane[]): void {
    fitTo(this.map, placesOf(planes), FIT_ZOOM);
  }

  /** Sets the view once, when the first aircraft with a position appears. Returns whether this call did so. */
  open(planes: Plane[], followed: Plane | undefined): boolean {
    if (this.isPlaced) return false;
    const places = placesOf(planes);
    if (places.length === 0) return false;
    const place = this.#placeOf(followed);
    if (place) this.map.setView(place, PLACE_ZOOM, { animate: false });
    // Just after a start few aircraft have a position, and the rest would appear outside a close view of them.
    else fitTo(this.map, places, places.length < planes.length / 2 ? STATION_ZOOM : FIT_ZOOM);
    this.isPlaced = true;
    return true;
  }

  /** Brings an aircraft into view, clear of a panel that covers `coveredPx` at the map's left. */
  reveal(plane: Plane | undefined, coveredPx: number): void {
    this.#isWatching = true;
    const place = this.#placeOf(plane);
    if (!place) return;
    const clear = {
      paddingTopLeft: [coveredPx + CLEAR_PX, CLEAR_PX],
      paddingBottomRight: [CLEAR_PX, CLEAR_PX],
    };
    this.map.panInside(place, clear as L.PanInsideOptions);
  }

  /** Moves the map when the aircraft is about to leave the view, unless the user has moved the map. */
  keepInView(plane: Plane | undefined): void {
    const place = this.#placeOf(plane);
    if (place && this.#isWatching && !this.map.getBounds().pad(-0.1).contains(place)) {
      this.map.panTo(place, { animate: false });
    }
  }

  /** Centres the map on the aircraft. Undefined ends the following. */
  follow(plane: Plane | undefined): void {
    const { map } = this;
    const place = this.#placeOf(plane);
    const zooming = place ? "center" : true;
    Object.assign(map.options, { scrollWheelZoom: zooming, doubleClickZoom: zooming, touchZoom: zooming });
    if (place && this.#isZooming) return;
    this.#followed = undefined;
    const offPx = place ? map.latLngToContainerPoint(place).distanceTo(map.getSize().divideBy(2)) : 0;
    if (offPx > 1) map.panTo(place!, { animate: false });
    this.#followed = plane;
  }

  /** The aircraft's position, in the copy of the world that is in view. */
  #placeOf(plane: Plane | undefined): [number, number] | undefined {
    const [place] = placesOf(plane ? [plane] : []);
    return place && [place[0], unwrapped(place[1], this.map.getCenter().lng)];
  }
}
