import type { VNode } from "preact";

/** SVG paths on a 16 × 16 grid. Each tone has a shape of its own, so that colour is never the only sign. */
const PATHS = {
  good: "M3 8.5l3.2 3.2L13 4.8",
  warn: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  bad: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
  idle: "M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9z",
  info: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM8 7.5v3.5M8 5v.1",
  sliders: "M2 4h7M12 4h2M2 8h2M7 8h7M2 12h6M11 12h3M9 2.5v3M7 6.5v3M11 10.5v3",
  close: "M4 4l8 8M12 4l-8 8",
  star: "M8 1.8l1.9 4 4.3.6-3.1 3 .7 4.3L8 11.7l-3.8 2 .7-4.3-3.1-3 4.3-.6z",
  loud: "M2 6v4h2.5L8 13V3L4.5 6zM10.5 5.8a3 3 0 010 4.4M12.4 3.6a6 6 0 010 8.8",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.3 10.3L14 14",
  layers: "M8 2L1.8 5.5 8 9l6.2-3.5zM1.8 8.3L8 11.8l6.2-3.5M1.8 11L8 14.5l6.2-3.5",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5 3v10M11 3v10",
  calendar: "M2.5 3.5h11v10h-11zM2.5 6.8h11M5.5 2v2.5M10.5 2v2.5",
  chain:
    "M6.8 9.2a2.8 2.8 0 004 0l2.4-2.4a2.8 2.8 0 00-4-4l-.8.8M9.2 6.8a2.8 2.8 0 00-4 0L2.8 9.2a2.8 2.8 0 004 4l.8-.8",
  link: "M6.5 3.5h-3v9h9v-3M9 2.5h4.5V7M13.5 2.5l-6 6",
};

export function Icon({ name }: { name: keyof typeof PATHS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Brand(): VNode {
  const icon = document.querySelector<HTMLLinkElement>("link[rel=icon]")!.href;
  return (
    <span class="brand">
      <img src={icon} alt="" />SkyFollower
    </span>
  );
}
