import type { VNode } from "preact";
import { duration } from "../app/format.ts";
import { hasOldPosition, isRelayed, type Plane } from "./plane.ts";
import { SOURCE_MEANINGS, SOURCE_NAMES } from "./radio_words.ts";

/** A tag beside an aircraft's name: the age of an old position, or else the source of a relayed position. */
export function PositionSign(
  { plane, nowSeconds, brief }: { plane: Plane; nowSeconds: number; brief?: boolean },
): VNode | null {
  if (hasOldPosition(plane, nowSeconds)) {
    const age = duration(nowSeconds - plane.positionAtSeconds!);
    const text = `Position ${age} old`;
    return <span class="tag position" title={text}>{brief ? age : text}</span>;
  }
  if (!isRelayed(plane)) return null;
  const source = plane.source!;
  return (
    <span class="tag position" title={`Position ${SOURCE_MEANINGS[source]}`}>{SOURCE_NAMES[source]}</span>
  );
}
