/** The overflight report's account of how its figures were obtained. */
import type { VNode } from "preact";
import { LONGEST_LEG_MS, type OverflightReport } from "../../lib/protocol/history.ts";
import { units } from "../app/display.ts";
import { pathErrorText } from "../history/outline.tsx";
import { Section } from "./sections.tsx";
import { passesText } from "./wording.ts";

interface MethodProps {
  report: OverflightReport;
  elevationFt: number | null;
}

export function Method({ report: { heights, coarse_passes }, elevationFt }: MethodProps): VNode {
  return (
    <Section title="How these figures were obtained">
      <ul>
        <li>
          The positions are those that were received by radio, mostly from the aircraft themselves (ADS-B).
          Only aircraft that broadcast a position and were received are counted, so the true number can be
          higher. A day without passes may be one on which the station did not record. Sound was not measured.
        </li>
        <li>
          A pass is one visit to the place, and its time and height are those at its closest point. An
          aircraft that leaves and comes back makes another pass. Distances are over the ground.
        </li>
        <li>
          Each path is within {pathErrorText()} of the positions that were received. Positions up to{" "}
          {LONGEST_LEG_MS / 1000}{" "}
          s apart are joined by a straight line, and nothing is assumed across a longer gap.
        </li>
        {heights.above_sea_level > 0 && (
          <li>
            For{" "}
            {passesText(heights.above_sea_level)}, the height above sea level is the aircraft's own satellite
            (GNSS) height, converted to sea level with the EGM96 geoid, or else its pressure altitude
            corrected by the altimeter setting (QNH) that it sent. An aircraft that sends no setting, and
            whose satellite height is above sea level already, is wrong by the geoid: about{" "}
            {units().text("height", 150)} in western Europe, and at most {units().text("height", 350)}.
          </li>
        )}
        {heights.barometric > 0 && (
          <li>
            For{" "}
            {passesText(heights.barometric)}, only the pressure altitude is known, and it stands in for the
            height. It is marked ≈, and is off by {units().text("height", 27)}{" "}
            for each hPa by which the air pressure differed from 1013.
          </li>
        )}
        {heights.on_ground > 0 && <li>In {passesText(heights.on_ground)}, the aircraft was on the ground.
        </li>}
        {heights.unknown > 0 && <li>For {passesText(heights.unknown)}, no height is known.</li>}
        {coarse_passes > 0 && (
          <li>
            For{" "}
            {passesText(coarse_passes)}, the position came from other receivers or from radar (such as MLAT or
            TIS-B), and is less exact.
          </li>
        )}
        {elevationFt !== null && (
          <li>
            A height above the station is the height above sea level less the ground at the station, which is
            given as{" "}
            {units().text("height", elevationFt)}. The ground under the aircraft may be higher or lower.
          </li>
        )}
      </ul>
    </Section>
  );
}
