/** What every map has in its top right corner: the search, and the choice of what lies under the aircraft. */
import type { VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { useShared } from "../app/context.ts";
import { bytes } from "../app/format.ts";
import type { Found } from "../places/find.ts";
import { SearchBox } from "../places/search_box.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { ErrorText } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { L, textElement } from "./leaflet.ts";
import { MapFileForm } from "./map_file_card.tsx";
import { chooseStreets, type StreetChoice, type Streets } from "./street_choice.ts";

const FOUND_SHOWN_MS = 8_000;

export function wordsFor(streets: Streets): [title: string, note: string] {
  if (streets.kind === "built-in") {
    return ["Built-in map", "Towns, airports and loaded runways. Needs no internet."];
  }
  if (streets.kind === "file") return ["Your map file", `${bytes(streets.file.bytes)}. Needs no internet.`];
  return [
    streets.kind === "osm" ? "OpenStreetMap" : "Street map",
    `This browser will contact ${streets.host}, which sees your address and where you look.`,
  ];
}

function LayerMenu({ choice, onFile }: { choice: StreetChoice; onFile(): void }): VNode {
  const group = useId();
  const { is_viewer: isViewer } = useShared().site;
  return (
    <div class="map-menu layers" role="radiogroup" aria-label="Base map">
      {choice.options.map((streets) => {
        const [title, note] = wordsFor(streets);
        return (
          <label key={streets.kind}>
            <input
              type="radio"
              name={group}
              checked={streets === choice.current}
              onClick={() => chooseStreets(streets.kind)}
            />
            <b>{title}</b>
            <span class="note">{note}</span>
          </label>
        );
      })}
      <ErrorText error={choice.fileProblem} />
      {!isViewer && <button type="button" onClick={onFile}>Offline street map…</button>}
    </div>
  );
}

/** Moves the map to the place, and points the place out for a while. */
function show(map: L.Map, { name, latitude, longitude, zoom }: Found): void {
  // The events of a drag are fired so that the map stops following an aircraft, as it does when the user drags.
  map.fire("dragstart").setView([latitude, longitude], zoom, { animate: false }).fire("dragend");
  const mark = L.circleMarker([latitude, longitude], { className: "found", radius: 7, interactive: false })
    .bindTooltip(textElement(name), { permanent: true, direction: "bottom", offset: [0, 6] }).addTo(map);
  setTimeout(() => mark.remove(), FOUND_SHOWN_MS);
}

interface CornerProps {
  map: L.Map;
  choice: StreetChoice;
  keepsSearchOpen: boolean;
}

export function MapCorner({ map, choice, keepsSearchOpen }: CornerProps): VNode {
  const corner = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState<"search" | "layers" | "file" | null>(null);
  useEffect(() => {
    if (open === null || open === "file") return;
    const closeIfOutside = ({ target }: Event): void => {
      if (!corner.current?.contains(target as Node)) setOpen(null);
    };
    addEventListener("pointerdown", closeIfOutside);
    return () => removeEventListener("pointerdown", closeIfOutside);
  }, [open]);
  const close = (): void => {
    corner.current!.querySelector<HTMLElement>("button[aria-expanded=true]")?.focus();
    setOpen(null);
  };
  const found = (place: Found): void => {
    close();
    show(map, place);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Escape" || open !== "layers") return;
    event.preventDefault();
    event.stopPropagation();
    close();
  };
  const opener = (name: "search" | "layers", label: string): VNode => (
    <button
      type="button"
      title={label}
      aria-expanded={open === name}
      onClick={() => setOpen(open === name ? null : name)}
    >
      <Icon name={name} />
    </button>
  );
  return (
    <div ref={corner} class="map-corner" onKeyDown={onKeyDown}>
      {!keepsSearchOpen && opener("search", "Find a town or an airport")}
      {(keepsSearchOpen || open === "search") && (
        <SearchBox map={map} takesFocus={!keepsSearchOpen} onFound={found} onClose={close} />
      )}
      {opener("layers", "Base map")}
      {open === "layers" && <LayerMenu choice={choice} onFile={() => setOpen("file")} />}
      {open === "file" && (
        <Dialog title="Offline street map" onClose={() => setOpen(null)}>
          <div class="stack">
            <MapFileForm />
            <div class="row end">
              <button type="button" onClick={() => setOpen(null)}>Close</button>
            </div>
          </div>
        </Dialog>
      )}
    </div>
  );
}
