import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ListedRule } from "../../lib/rules/rule.ts";
import { Notice } from "../ui/basics.tsx";
import type { Surroundings } from "./surroundings.ts";
import { conditionsText, deliveryText, titleOf, validRule } from "./wording.ts";

interface ClashProps {
  /** The rule as someone else has left it, or null when they have deleted it. */
  theirs: ListedRule | null;
  around: Surroundings;
  busy: boolean;
  onKeepMine(): void;
  onTakeTheirs(): void;
}

/** Lets the user choose a version when someone else has changed or deleted the rule during the editing. */
export function Clash({ theirs, around, busy, onKeepMine, onTakeTheirs }: ClashProps): VNode {
  const notice = useRef<HTMLDivElement>(null);
  // The user may have saved with Enter at the top of a form that is longer than the screen.
  useEffect(() => notice.current?.scrollIntoView({ block: "nearest" }), []);
  const valid = theirs && validRule(theirs);
  const state = valid && (!valid.enabled ? "Turned off" : valid.notify === false ? "Sends no alert" : "");
  return (
    <div ref={notice} role="alert">
      <Notice tone="warn" title={`Someone else has ${theirs ? "changed" : "deleted"} this rule meanwhile`}>
        <div class="choice">
          <p>Your version is still in the form, and has not been saved.{theirs && " This is theirs:"}</p>
          {theirs && (
            <blockquote>
              <b>{titleOf(theirs)}</b>
              <p>{valid?.description}</p>
              <p>{conditionsText(theirs)}</p>
              <p>
                {valid &&
                  [deliveryText(valid, around.offeredDestinations), state].filter(Boolean).join(" · ")}
              </p>
            </blockquote>
          )}
          <div class="row">
            <button type="button" disabled={busy} onClick={onKeepMine}>
              {theirs ? "Save mine over theirs" : "Save mine as a new rule"}
            </button>
            <button type="button" disabled={busy} onClick={onTakeTheirs}>
              {theirs ? "Drop mine, and take theirs" : "Drop mine"}
            </button>
          </div>
        </div>
      </Notice>
    </div>
  );
}
