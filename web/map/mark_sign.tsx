import type { VNode } from "preact";
import { Badge } from "../ui/basics.tsx";
import type { Mark } from "./plane.ts";

export function MarkSign({ mark }: { mark: Mark }): VNode | null {
  if (mark === "emergency") return <Badge tone="bad">Emergency</Badge>;
  return mark && <span class="tag">{mark}</span>;
}
