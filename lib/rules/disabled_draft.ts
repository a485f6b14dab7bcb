/**
 * Decides whether an imported file may hold a draft: a rule that is disabled and invalid, as the Python SkyFollower
 * allows.
 */
import type { Problem } from "./checked.ts";
import { checkRule, type RuleContext } from "./rule.ts";

/** How many of three ever milder checks a rule passes: as a new rule, as a stored one, and as one whose area is missing. */
function soundnessOf(rule: unknown, areas: RuleContext["areas"]): number {
  const contexts: RuleContext[] = [{ areas }, { areas, stored: true }, { stored: true }];
  return contexts.filter((context) => checkRule(rule, context).ok).length;
}

/**
 * Why the draft must be refused, or undefined. A draft is refused for a wrong identifier, and when it is less sound
 * than the `stored` rule that it would replace. An export can therefore be imported again, unless it holds an
 * identifier that no URL can name. `problems` are those of the draft.
 */
export function objectionToDraft(
  draft: unknown,
  problems: Problem[],
  stored: unknown,
  areas: RuleContext["areas"],
): Problem | undefined {
  const checked = checkRule(draft, { stored: stored !== undefined });
  const identifierProblem = checked.ok
    ? undefined
    : checked.problems.find(({ field }) => field === "identifier");
  if (identifierProblem) return identifierProblem;
  if (soundnessOf(draft, areas) >= soundnessOf(stored, areas)) return undefined;
  const [problem] = problems;
  const advice =
    "This rule would replace the stored rule of this identifier, so mend it or give it another identifier";
  return { ...problem, message: `${problem.message}. ${advice}` };
}
