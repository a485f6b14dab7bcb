/** Reading the bars of a chart or the days of a calendar, with a mouse, a finger or the arrow keys. */
import type { HTMLAttributes } from "preact";
import { useRef, useState } from "preact/hooks";

const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export interface Picking {
  /** The `data-pick` of the element that is being read. */
  picked: string | null;
  /** These go on the element that contains all the elements that can be picked. */
  handlers: HTMLAttributes<HTMLDivElement>;
}

function pickOf({ target }: Event): string | null {
  return (target as Element).closest<HTMLElement>("[data-pick]")?.dataset.pick ?? null;
}

/**
 * A finger cannot hover, so its first tap on a link only reads it, and a second follows it. The holder is the only tab
 * stop, and the arrow keys go from link to link.
 */
export function usePicking(): Picking {
  const [picked, setPicked] = useState<string | null>(null);
  const isFirstTap = useRef(false);
  return {
    picked,
    handlers: {
      tabIndex: 0,
      onPointerMove: (event) => event.pointerType !== "touch" && setPicked(pickOf(event)),
      onPointerLeave: (event) => event.pointerType !== "touch" && setPicked(null),
      onPointerDown: (event) =>
        isFirstTap.current = event.pointerType === "touch" && pickOf(event) !== picked,
      onFocusIn: (event) => setPicked(pickOf(event)),
      onClick(event): void {
        const pick = pickOf(event);
        if (isFirstTap.current && pick !== null) event.preventDefault();
        isFirstTap.current = false;
        setPicked(pick);
      },
      onKeyDown(event): void {
        const step = KEY_STEPS[event.key];
        if (!step || event.altKey || event.metaKey) return;
        event.preventDefault();
        const links = [...event.currentTarget.querySelectorAll<HTMLElement>("a[data-pick]")];
        const at = links.indexOf(event.target as HTMLElement);
        (at < 0 ? links.at(step > 0 ? 0 : -1) : links[at + step])?.focus();
      },
    },
  };
}
