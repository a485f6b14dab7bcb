import type { Area } from "../../lib/rules/area.ts";
import { UnsavedWork } from "../app/unsaved_work.ts";

export interface AreaWork {
  draft: Omit<Area, "geometry">;
  /** The corners, as they were typed. */
  text: string;
  /** The ETag that the stored area had when the editing began. */
  etag: string | null;
}

/** The unsaved areas by their identifiers. A new area's identifier is blank. */
export const unsavedAreas: UnsavedWork<AreaWork> = new UnsavedWork("area-draft-1");
