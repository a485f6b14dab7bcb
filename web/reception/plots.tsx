/** A station's range by bearing and altitude, and its signal against distance. */
import type { VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { ALTITUDE_BANDS_FT, DISTANCE_BAND_M, SECTOR_DEG } from "../../lib/protocol/radio.ts";
import type { ReceptionReport } from "../../lib/protocol/statistics.ts";
import { ThemeContext } from "../app/context.ts";
import { units } from "../app/display.ts";
import { compassPoint, count, rangeText } from "../app/format.ts";
import { NeedsPosition } from "../logbook/hints.tsx";
import { altitudeColor } from "../map/altitude_colors.ts";
import { signalText } from "../map/radio_words.ts";
import { Card } from "../ui/basics.tsx";
import { type Across, Chart } from "../ui/chart.tsx";
import { Checkbox } from "../ui/form.tsx";
import { outlineOf, pointsOf, Polar } from "../ui/polar.tsx";
import { Empty } from "../ui/states.tsx";

const SECTORS = 360 / SECTOR_DEG;
/** The highest band has no upper edge, and is coloured as if it had this one. */
const TOP_FT = 50_000;

const BY_DISTANCE: Across = {
  zone: null,
  spacePx: 64,
  tickText: (distance) => `${distance} ${units().of("distance").symbol}`,
  text: (distance) => `around ${count(distance)} ${units().of("distance").symbol}`,
};

interface Props {
  report: ReceptionReport;
}

/** "40° to 45°, north-east". */
export function sectorText(sector: number, sectorDeg: number): string {
  return `${sector * sectorDeg}° to ${(sector + 1) * sectorDeg}°, ${
    compassPoint((sector + 0.5) * sectorDeg)
  }`;
}

function NoRange({ report: { position }, what }: Props & { what: string }): VNode {
  return (
    <Empty title="Not known">
      {position ? "None of these flights sent its own position." : <NeedsPosition what={what} />}
    </Empty>
  );
}

/**
 * The ranges in each band of altitude, with the highest band first. A sector in which nothing was heard has the range
 * 0.
 */
function bandsOf(
  { range_by_bearing: cells }: ReceptionReport,
): { name: string; middleFt: number; rangesM: number[] }[] {
  return ALTITUDE_BANDS_FT.map((lowFt, band) => {
    const highFt: number | undefined = ALTITUDE_BANDS_FT[band + 1];
    const rangesM = new Array<number>(SECTORS).fill(0);
    for (const [bearingDeg, altitudeFt, rangeM] of cells) {
      if (altitudeFt === lowFt) rangesM[bearingDeg / SECTOR_DEG] = rangeM;
    }
    const name = !highFt
      ? `Over ${units().text("height", lowFt)}`
      : lowFt === 0
      ? `Under ${units().text("height", highFt)}`
      : `${units().figure("height", lowFt)}–${units().text("height", highFt)}`;
    return { name, middleFt: (lowFt + (highFt ?? TOP_FT)) / 2, rangesM };
  }).reverse();
}

export function RangePlot({ report }: Props): VNode {
  const theme = useContext(ThemeContext);
  const [chosen, onChoose] = useState<number | null>(null);
  const [hidden, setHidden] = useState<Record<number, boolean>>({});
  const bands = useMemo(() => bandsOf(report), [report, units().system]);
  const shown = bands.filter(({ middleFt }) => !hidden[middleFt]);
  const title = "Range by altitude";
  if (report.range_by_bearing.length === 0) {
    return (
      <Card title={title}>
        <NoRange report={report} what="A range" />
      </Card>
    );
  }
  return (
    <Card title={title} aside="The farthest position at each bearing">
      <div class="plotted">
        <Polar
          label="Range by bearing, for each band of altitude"
          reachM={Math.max(0, ...shown.flatMap(({ rangesM }) => rangesM))}
          sectors={{ count: SECTORS, chosen, onChoose }}
        >
          {(scaled) =>
            shown.map(({ name, middleFt, rangesM }) => (
              <polygon
                key={name}
                class="band"
                style={{ color: altitudeColor(middleFt, theme) }}
                points={pointsOf(outlineOf(rangesM.map(scaled)))}
              />
            ))}
        </Polar>
        <div class="plot-key">
          <strong aria-live="polite">
            {chosen === null ? "At any bearing" : sectorText(chosen, SECTOR_DEG)}
          </strong>
          {bands.map(({ name, middleFt, rangesM }) => (
            <div key={name} style={{ "--accent": altitudeColor(middleFt, theme) }}>
              <Checkbox
                value={!hidden[middleFt]}
                onChange={(isShown) =>
                  setHidden({ ...hidden, [middleFt]: !isShown })}
              >
                {name}
              </Checkbox>
              <b>{rangeText((chosen === null ? Math.max(...rangesM) : rangesM[chosen]) || null)}</b>
            </div>
          ))}
        </div>
      </div>
    </Card>
  );
}

export function SignalPlot({ report }: Props): VNode {
  const { middles, levels } = useMemo(() => {
    const byBand = new Map(
      report.signal_by_distance.map((one) => [one.distance_m / DISTANCE_BAND_M, one.signal]),
    );
    const bands = Array.from({ length: Math.max(-1, ...byBand.keys()) + 1 }, (_, band) => band);
    return {
      middles: bands.map((band) => units().convert("distance", (band + 0.5) * DISTANCE_BAND_M)),
      levels: bands.map((band) => byBand.get(band) ?? null),
    };
  }, [report, units().system]);
  const waiting = report.signal === null
    ? (
      <Empty title="Not known">
        These flights came without signal levels. A Beast feed has them, and an AVR feed does not.
      </Empty>
    )
    : <NoRange report={report} what="A distance" />;
  return (
    <Card title="Signal against distance" aside="dBFS">
      {levels.length === 0 ? waiting : (
        <div class="filling">
          <Chart
            label="Mean signal against distance"
            times={middles}
            across={BY_DISTANCE}
            span={[0, middles.at(-1)! + middles[0]]}
            lines={[{ label: "Mean signal", values: levels }]}
            format={signalText}
            isFitted
          />
        </div>
      )}
    </Card>
  );
}
