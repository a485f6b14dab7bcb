/** The charts of one flight: altitude, speed, wind and temperature. */
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { extremesOf } from "../../lib/protocol/extremes.ts";
import type { FlightRecord } from "../../lib/protocol/flight.ts";
import { allReadingsOf } from "../../lib/protocol/held.ts";
import { US_PER_SECOND } from "../../lib/protocol/time.ts";
import type { Measure } from "../../lib/protocol/units.ts";
import { units } from "../app/display.ts";
import { measure } from "../app/format.ts";
import { secondsOf } from "../app/local_time.ts";
import { Card } from "../ui/basics.tsx";
import { Chart, clockAcross, type Line } from "../ui/chart.tsx";
import { aligned, barometricCurve, type Curve, readingCurve, trackCurve } from "./curves.ts";

interface Plan {
  title: string;
  unit: string;
  /** Converts from the unit of the curves into `unit`, if the two differ. */
  convert?(value: number): number;
  /** The text beside the title. The default is the unit. */
  about?: string;
  lines: (Omit<Line, "values"> & { curve: Curve; readout?: Curve })[];
  ticks?: number[];
}

function plansOf(flight: FlightRecord): Plan[] {
  const seaLevel = trackCurve(flight.positions, (point) => point.altitude_msl ?? (point.on_ground && null));
  const readings = allReadingsOf(flight);
  const fastestMach = extremesOf(readings, (reading) => reading.mach)?.highest;
  const measured = (name: Measure): Pick<Plan, "unit" | "convert"> => ({
    unit: units().of(name).symbol,
    convert: (value) => units().convert(name, value),
  });
  const speed = measured("speed");
  return [{
    title: "Altitude",
    ...measured("height"),
    lines: [
      { label: "Barometric", curve: barometricCurve(flight) },
      { label: "Above sea level", curve: seaLevel },
      // Without positions, a GNSS height cannot be turned into a height above sea level.
      ...flight.positions.length === 0
        ? [{ label: "GNSS", curve: readingCurve(flight, "gnss_altitude") }]
        : [],
      { label: "Selected", curve: readingCurve(flight, "selected_altitude"), shape: "steps" },
    ],
  }, {
    title: "Speed",
    ...speed,
    about: fastestMach ? `${speed.unit} · up to Mach ${fastestMach.toFixed(2)}` : undefined,
    lines: [
      { label: "Ground speed", curve: trackCurve(flight.velocities, (point) => point.velocity ?? undefined) },
      { label: "True airspeed", curve: readingCurve(flight, "true_airspeed") },
      { label: "Indicated airspeed", curve: readingCurve(flight, "indicated_airspeed") },
    ],
  }, {
    title: "Wind speed",
    ...speed,
    lines: [{ label: "At the aircraft", curve: readingCurve(flight, "wind_speed") }],
  }, {
    title: "Wind direction",
    unit: "°",
    about: "Degrees from true north",
    // The direction is drawn as dots, because a line from 359° to 1° would cross the whole chart.
    lines: [{
      label: "Blowing from",
      curve: trackCurve(readings, (reading) => reading.wind_direction),
      readout: readingCurve(flight, "wind_direction"),
      shape: "dots",
    }],
    ticks: [0, 90, 180, 270, 360],
  }, {
    title: "Temperature",
    unit: units().temperatureSymbol,
    convert: (celsius) => units().degrees(celsius),
    lines: [{ label: "Outside air", curve: readingCurve(flight, "temperature") }],
  }];
}

/** The charts that have data, each with only its lines that have data. */
function chartsOf(flight: FlightRecord): (Omit<Plan, "lines"> & { times: number[]; lines: Line[] })[] {
  return plansOf(flight).flatMap((plan) => {
    const lines = plan.lines.filter(({ curve }) => curve.timesUs.length > 0);
    if (lines.length === 0) return [];
    const { convert = (value: number): number => value } = plan;
    const converted = (curve: Curve): Curve => ({
      ...curve,
      at(timeUs) {
        const value = curve.at(timeUs);
        return value === undefined ? undefined : convert(value);
      },
    });
    const { times, values } = aligned(lines.map(({ curve }) => converted(curve)));
    return {
      ...plan,
      times,
      lines: lines.map(({ label, shape, curve, readout = curve }, index): Line => ({
        label,
        shape,
        values: values[index],
        at: (timeSeconds) => converted(readout).at(Math.round(timeSeconds * US_PER_SECOND)),
      })),
    };
  });
}

interface FlightChartsProps {
  flight: FlightRecord;
  zone: string;
  /** Every chart reads out this time. */
  atSeconds: number | null;
  onCursor(atSeconds: number | null): void;
}

export function FlightCharts({ flight, zone, atSeconds, onCursor }: FlightChartsProps): VNode {
  const charts = useMemo(() => chartsOf(flight), [flight, units().system]);
  const firstSeconds = secondsOf(flight.first_message);
  const span: [number, number] = [firstSeconds, Math.max(firstSeconds + 1, secondsOf(flight.last_message))];
  return (
    <>
      {charts.map(({ title, unit, about, times, lines, ticks }) => (
        <Card key={title} title={title} aside={about ?? unit}>
          <Chart
            label={`${title} over time`}
            times={times}
            lines={lines}
            format={(value) =>
              measure(value, unit)}
            across={clockAcross(zone)}
            span={span}
            ticks={ticks}
            sync="flight"
            cursorSeconds={atSeconds}
            onCursor={onCursor}
          />
        </Card>
      ))}
    </>
  );
}
