import type { VNode } from "preact";
import type { Status } from "../../lib/protocol/status.ts";
import { amount } from "../app/format.ts";
import { Notice } from "../ui/basics.tsx";
import { TONES } from "./tones.ts";

/** The health's problems, with the worst first. Only the first `most` are shown unfolded. */
export function Problems(
  { health: { problems, blind_spot: blindSpot }, most }: Pick<Status, "health"> & { most: number },
): VNode | null {
  if (problems.length === 0) {
    return blindSpot ? <Notice tone="info" title="No problem is seen from here">{blindSpot}</Notice> : null;
  }
  const notices = problems.map(({ severity, title, advice }, index) => (
    <Notice key={index} tone={TONES[severity]} title={title}>{advice}</Notice>
  ));
  return (
    <section class="troubles" aria-label="Problems">
      {notices.slice(0, most)}
      {notices.length > most && (
        <details>
          <summary>And {amount(notices.length - most, "others")}</summary>
          <div class="troubles">{notices.slice(most)}</div>
        </details>
      )}
    </section>
  );
}
