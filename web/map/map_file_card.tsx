/** Uploading and removing the offline street map, in the settings and in a map's menu. */
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { MapFile, MapFileState } from "../../lib/protocol/base_map.ts";
import { HEADER_BYTES, readPmtilesHeader } from "../../lib/protocol/pmtiles.ts";
import { api } from "../app/api.ts";
import { bytes } from "../app/format.ts";
import { useAction } from "../app/hooks.ts";
import { Card, Facts, Meter } from "../ui/basics.tsx";
import { ErrorText, Field } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { chooseStreets, MAP_FILE_CHANGED, useMapFile } from "./street_choice.ts";

/** Refuses a wrong file before the upload, which may take minutes. */
async function check(file: File, maxBytes: number): Promise<void> {
  const start = new Uint8Array(await file.slice(0, HEADER_BYTES).arrayBuffer());
  const header = readPmtilesHeader(start, file.size);
  if (typeof header === "string") throw new Error(`the file ${file.name} ${header}`);
  if (file.size > maxBytes) {
    throw new Error(`the file ${file.name} has ${bytes(file.size)}, and the limit is ${bytes(maxBytes)}`);
  }
}

/** Unlike `fetch`, an XMLHttpRequest tells how far an upload has come. */
function send(request: XMLHttpRequest, file: File, onProgress: (share: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    request.open("PUT", "api/map-file");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(loaded / file.size);
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 200) return resolve();
      const reason = status === 0 ? "the upload was stopped" : `the server answered with status ${status}`;
      reject(new Error(response?.detail ?? reason));
    };
    request.send(file);
  });
}

function FileFacts({ file }: { file: MapFile }): VNode {
  const [south, west, north, east] = file.bounds.map((degrees) => degrees.toFixed(2));
  return (
    <Facts
      of={{
        "File": `${bytes(file.bytes)}, ${file.kind}`,
        "Zoom": `${file.min_zoom} to ${file.max_zoom}`,
        "Covers": `${south}, ${west} to ${north}, ${east}`,
      }}
    />
  );
}

function Upload({ state }: { state: MapFileState }): VNode {
  const action = useAction();
  const request = useRef<XMLHttpRequest | null>(null);
  const [sentShare, setSentShare] = useState<number | null>(null);
  const [isRemoving, setRemoving] = useState(false);
  useEffect(() => () => request.current?.abort(), []);
  const upload = async (input: HTMLInputElement): Promise<void> => {
    const file = input.files?.[0];
    if (!file) return;
    try {
      await check(file, state.max_upload_bytes);
      await send(request.current = new XMLHttpRequest(), file, setSentShare);
    } finally {
      input.value = "";
      setSentShare(null);
    }
    chooseStreets("file");
    dispatchEvent(new Event(MAP_FILE_CHANGED));
  };
  const remove = async (): Promise<void> => {
    await api("map-file", { method: "DELETE" });
    setRemoving(false);
    dispatchEvent(new Event(MAP_FILE_CHANGED));
  };
  const hasFile = state.file !== null || state.problem !== null;
  return (
    <>
      <Field
        label={hasFile ? "Replace the PMTiles file" : "Upload a PMTiles file"}
        hint={`Up to ${bytes(state.max_upload_bytes)}. It is kept in this instance's data folder.`}
        error={action.error}
      >
        <input
          type="file"
          accept=".pmtiles"
          disabled={action.busy}
          onChange={({ currentTarget }) => action.run(() => upload(currentTarget))}
        />
      </Field>
      {sentShare !== null && (
        <div class="row">
          <Meter share={sentShare} />
          <button type="button" onClick={() => request.current?.abort()}>Stop</button>
        </div>
      )}
      {hasFile && !action.busy && (
        <div class="row">
          {isRemoving && (
            <button type="button" class="danger" onClick={() => action.run(remove)}>Remove it</button>
          )}
          <button type="button" onClick={() => setRemoving(!isRemoving)}>
            {isRemoving ? "Keep it" : "Remove the file…"}
          </button>
        </div>
      )}
    </>
  );
}

/** Shows, replaces and removes the instance's PMTiles file. Not for viewers. */
export function MapFileForm(): VNode {
  return (
    <Loaded from={useMapFile()}>
      {(state) => (
        <div class="stack map-file">
          <p class="muted">
            A PMTiles file gives streets with no internet. It may be an extract of the{" "}
            <a href="https://docs.protomaps.com/basemaps/downloads" target="_blank" rel="noreferrer">
              Protomaps basemap
            </a>, or raster tiles. Viewers never see it.
          </p>
          {state.file && <FileFacts file={state.file} />}
          <ErrorText error={state.problem} />
          {state.is_fixed
            ? <p class="note">The setting MAP_FILE fixes this file.</p>
            : <Upload state={state} />}
        </div>
      )}
    </Loaded>
  );
}

export function MapFileCard({ aside }: { aside?: string }): VNode {
  return (
    <Card title="Offline street map" aside={aside}>
      <div class="padded">
        <MapFileForm />
      </div>
    </Card>
  );
}
