import { hourText } from "../app/days.ts";
import { amount } from "../app/format.ts";
import { countedHref, type Filters } from "../history/search.ts";
import type { Bar } from "../ui/bars.tsx";

/** The bar of the flights that began in one hour of the day, within the period of `filters`. `more` follows their count. */
export function hourBar(hour: number, flights: number, filters: Filters, more: string): Bar {
  const [from, to] = [hourText(hour), hourText(hour + 1)];
  return {
    tick: from,
    text: `${from} to ${to}: ${amount(flights, "flights")}${more}`,
    values: [flights],
    href: flights > 0 ? countedHref({ ...filters, time_of_day: `${from}-${to}` }) : undefined,
  };
}
