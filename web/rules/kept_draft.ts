import { UnsavedWork } from "../app/unsaved_work.ts";
import type { DraftRule } from "./draft.ts";

export interface KeptDraft {
  draft: DraftRule;
  /**
   * The ETag of the version on which the work began, so that a change by someone else is noticed however late the
   * save comes. Null for a new rule.
   */
  etag: string | null;
}

/** The unsaved rules, by the URL of their editor. */
export const unsavedRules: UnsavedWork<KeptDraft> = new UnsavedWork("rule-draft-1");
