/** The overview's charts of this instance's status history. */
import type { VNode } from "preact";
import type { StatusHistory } from "../../lib/protocol/console.ts";
import { roughly } from "../app/format.ts";
import { chosenZone } from "../app/local_time.ts";
import { Card } from "../ui/basics.tsx";
import { Chart } from "../ui/chart.tsx";
import { Empty } from "../ui/states.tsx";

/** A card with a chart of the last hour. `series` pairs each name in the status history with its label. */
export function HourChart(
  { title, series, history }: { title: string; series: [string, string][]; history: StatusHistory | null },
): VNode {
  const lines = series.map(([name, label]) => ({ label, values: history?.series[name] ?? [] }));
  return (
    <Card title={title} aside={`Last hour, ${chosenZone()}`}>
      {history && history.times.length > 1
        ? <Chart label={`${title} over the last hour`} times={history.times} lines={lines} format={roughly} />
        : (
          <div class="chart-gap">
            <Empty title="Collecting">A point is added every 10 s.</Empty>
          </div>
        )}
    </Card>
  );
}
