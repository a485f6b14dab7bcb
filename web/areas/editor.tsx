/** The form that edits one area, beside the map on which its outline is drawn. */
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Area, checkArea, type ListedArea } from "../../lib/rules/area.ts";
import { sentence } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { go, href } from "../app/router.ts";
import { DEFAULT_AREA_COLOR, shapeOf, useAreaShapes } from "../map/area_shapes.ts";
import type { L } from "../map/leaflet.ts";
import { fitTo } from "../map/map_view.tsx";
import { cornerAt, useOutlineEditor } from "../map/outline_editor.ts";
import { EditorButtons, NameFields, problemAt } from "../rules/editor_parts.tsx";
import { save, type Stored } from "../rules/stored.ts";
import { Notice } from "../ui/basics.tsx";
import { Checkbox, ErrorText, Field, Form } from "../ui/form.tsx";
import { cornersText, editableRingsOf, MAX_EDITED_CORNERS, readCorners } from "./corners.ts";
import { type AreaWork, unsavedAreas } from "./unsaved.ts";
import { isDrawable } from "./usable.ts";

/** The map opens on an area no closer than this. */
const MAX_FITTED_ZOOM = 16;

export function AreaEditor({ map, stored }: { map: L.Map; stored: Stored<ListedArea> | null }): VNode {
  const area = stored?.item;
  const [rings] = useState(() => editableRingsOf(area));
  const key = area?.identifier ?? "";
  const [untouched] = useState((): AreaWork => ({
    // The geometry may be large, and comes from `rings` or from `area` when the area is saved.
    draft: { name: "", identifier: "", locked: false, ...area, ...{ geometry: undefined } },
    text: cornersText(rings?.[0].slice(0, -1) ?? []),
    etag: stored?.etag ?? null,
  }));
  const [restored, setRestored] = useState(() => unsavedAreas.of(key));
  const [draft, setDraft] = useState((restored ?? untouched).draft);
  const [text, setText] = useState((restored ?? untouched).text);
  useLayoutEffect(() => {
    const isUntouched = draft === untouched.draft && text === untouched.text;
    unsavedAreas.keep(key, isUntouched ? null : { ...restored ?? untouched, draft, text });
  }, [draft, text]);
  const discard = (): void => {
    setRestored(null);
    setDraft(untouched.draft);
    setText(untouched.text);
  };
  const [submitted, setSubmitted] = useState(false);
  const action = useAction();
  const change = (part: Partial<Area>): void => setDraft({ ...draft, ...part });
  const color = draft.stroke ?? draft.fill ?? DEFAULT_AREA_COLOR;
  const { corners, error: typingError } = readCorners(text);
  const editable = rings !== null && !draft.locked;

  const checked = useMemo(() => {
    const geometry = rings ? { type: "Polygon", coordinates: [corners, ...rings.slice(1)] } : area!.geometry;
    return checkArea({ ...draft, geometry });
  }, [draft, text]);
  const problems = (checked.ok ? [] : checked.problems).filter(({ message }) =>
    submitted || message !== "is required"
  );
  const tooFew = submitted ? "an area needs at least three corners" : null;
  const shapeError = typingError ?? (rings && corners.length < 3 ? tooFew : problemAt(problems, "geometry"));

  useOutlineEditor(map, editable ? corners : null, color, (corners) => setText(cornersText(corners)));
  useAreaShapes(
    map,
    useMemo(() => editable ? null : checked.ok ? [checked.value] : null, [editable, checked]),
  );
  useEffect(() => {
    if (restored && corners.length > 0) {
      fitTo(map, corners.map(([longitude, latitude]) => [latitude, longitude]), MAX_FITTED_ZOOM);
    } else if (area && isDrawable(area)) {
      map.fitBounds(shapeOf(area).getBounds(), {
        padding: [60, 60],
        maxZoom: MAX_FITTED_ZOOM,
        animate: false,
      });
    }
  }, []);
  const submit = (): Promise<void> =>
    action.run(async () => {
      setSubmitted(true);
      if (!checked.ok || typingError) return;
      await save("areas", checked.value, stored);
      unsavedAreas.keep(key, null);
      go(href("areas"));
    });
  return (
    <Form class="padded stack" onSubmit={submit}>
      <h1>{area ? `Area ${area.identifier}` : "New area"}</h1>
      {area?.problem && (
        <Notice tone="warn" title="This area cannot be used as it is stored">{sentence(area.problem)}</Notice>
      )}
      {restored && (
        <Notice tone={restored.etag === untouched.etag ? "info" : "warn"} title="Your unsaved work is back">
          {restored.etag !== untouched.etag && (
            <p>The area has been changed since. Saving replaces that change.</p>
          )}
          <button type="button" onClick={discard}>Discard it</button>
        </Notice>
      )}
      <p class="muted">
        {editable
          ? "Click the map to add corners. Drag one to move it, or double-click it to take it away."
          : rings
          ? "Its shape is locked."
          : `Only a single outline of up to ${MAX_EDITED_CORNERS} corners can be reshaped here. To change this one, import it again.`}
      </p>
      <NameFields
        draft={draft}
        isNew={!area}
        hint="Rules refer to the area by this identifier."
        problems={problems}
        onChange={change}
      />
      {rings && (
        <Field label="Corners" hint="Latitude, longitude: one corner a line." error={shapeError}>
          <textarea
            class="code"
            rows={6}
            disabled={!editable}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </Field>
      )}
      {editable && (
        <div class="row">
          <button type="button" onClick={() => setText(cornersText([...corners, cornerAt(map.getCenter())]))}>
            Add the map's centre
          </button>
          <button
            type="button"
            disabled={corners.length === 0}
            onClick={() => setText(cornersText(corners.slice(0, -1)))}
          >
            Remove the last
          </button>
        </div>
      )}
      <div class="row">
        <label class="check">
          <input
            type="color"
            value={color}
            onInput={({ currentTarget: { value } }) => change({ stroke: value, fill: value })}
          />
          Colour
        </label>
        <Checkbox value={draft.locked} onChange={(locked) => change({ locked })}>Lock its shape</Checkbox>
      </div>
      <ErrorText error={action.error} />
      <EditorButtons
        kind="areas"
        identifier={draft.identifier}
        stored={stored}
        busy={action.busy}
        onGiveUp={() => unsavedAreas.keep(key, null)}
      />
    </Form>
  );
}
