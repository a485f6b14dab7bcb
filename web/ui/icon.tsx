import type { VNode } from "preact";

/** Strokes on a 16 × 16 grid. Each tone has a shape of its own, so that colour is never the only sign. */
const PATHS = {
  good: "M3 8.5l3.2 3.2L13 4.8",
  warn: "M8 2L1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  bad: "M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
  idle: "M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9z",
  info: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM8 7.5v3.5M8 5v.1",
  theme: "M13.5 9.5a5.8 5.8 0 01-7-7 5.8 5.8 0 107 7z",
  close: "M4 4l8 8M12 4l-8 8",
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
