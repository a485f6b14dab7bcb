import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { distanceNm, METRES_PER_NM } from "../../lib/protocol/sphere.ts";
import { units } from "../app/display.ts";
import { useLoad, useSettled } from "../app/hooks.ts";
import type { L } from "../map/leaflet.ts";
import { ErrorText } from "../ui/form.tsx";
import { findPlaces, type Found } from "./find.ts";

const MIN_LETTERS = 2;
const TYPING_MS = 120;
/** Below this zoom, the map's centre does not say which region the user means. */
const NEAR_FROM_ZOOM = 5;

interface SearchProps {
  map: L.Map;
  takesFocus: boolean;
  onFound(place: Found): void;
  onClose(): void;
}

/** A field for a town, an airport or a position, with the matches beneath it. */
export function SearchBox({ map, takesFocus, onFound, onClose }: SearchProps): VNode {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  /** Enter was pressed, perhaps before the matches had come. */
  const [isEntered, setEntered] = useState(false);
  const typed = text.trim();
  const isAsked = useSettled(typed, TYPING_MS) === typed && typed.length >= MIN_LETTERS;
  const { lat: latitude, lng: longitude } = map.getCenter().wrap();
  const near = map.getZoom() >= NEAR_FROM_ZOOM ? { latitude, longitude } : null;
  const { data: matches, error } = useLoad(isAsked ? typed : null, () => findPlaces(typed, near));
  const type = (value: string): void => {
    setText(value);
    setActive(0);
    setEntered(false);
  };
  const pick = (place: Found): void => {
    type("");
    // A phone's keyboard would go on hiding the map.
    if (matchMedia("(pointer: coarse)").matches) input.current!.blur();
    onFound(place);
  };
  useLayoutEffect(() => void (takesFocus && input.current!.focus()), []);
  useLayoutEffect(() => void (isEntered && matches?.[active] && pick(matches[active])), [isEntered, matches]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches?.length) setActive((active + step + matches.length) % matches.length);
    else if (event.key === "Enter") setEntered(true);
    else if (event.key === "Escape") {
      type("");
      onClose();
    } else return;
    // The map may stand in a form or a dialog, which must not take these keys too.
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <div class="place-search">
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Find on the map"
        aria-expanded={Boolean(matches?.length)}
        aria-controls={id}
        aria-activedescendant={matches?.length ? `${id}-${active}` : undefined}
        placeholder="Town, airport or position"
        autocomplete="off"
        enterkeyhint="search"
        spellcheck={false}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {(matches || error) && (
        <div class="map-menu">
          <ErrorText error={error} />
          {matches?.length === 0 && (
            <p class="muted" role="status">
              Nothing by that name. Try a larger town nearby, or a position such as 51.47, -0.46.
            </p>
          )}
          <div id={id} role="listbox" aria-label="Matches">
            {matches?.map((place, at) => (
              <div
                key={at}
                id={`${id}-${at}`}
                role="option"
                aria-selected={at === active}
                onClick={() => pick(place)}
              >
                <b>{place.name}</b>
                <span class="note">{near && units().distance(distanceNm(near, place) * METRES_PER_NM)}</span>
                <span class="note">{place.detail}</span>
              </div>
            ))}
          </div>
        </div>
      )}
    </div>
  );
}
