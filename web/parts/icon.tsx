import type { JSX } from "preact";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const PATHS = {
  plus: "M8 3v10M3 8h10",
  chevron: "M6 4l4 4-4 4",
  back: "M10 3L5 8l5 5",
  report: "M13 3v4a3 3 0 0 1-3 3H3m3-3l-3 3 3 3",
  working: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  waiting: `${RING}M8 4.75V8l2 1.5`,
  asking: `${RING}M8 4.75v3.75M8 11v.1`,
  pending: RING,
  completed: `${RING}M5.25 8.25l2 2 3.5-4`,
  failed: `${RING}M5.75 5.75l4.5 4.5m0-4.5l-4.5 4.5`,
  merged:
    "M4.5 5.25v8.5M4.5 5.25a1.75 1.75 0 1 0 0-3.5a1.75 1.75 0 0 0 0 3.5c0 3 2.5 4.25 5.75 4.25a1.75 1.75 0 1 0 3.5 0a1.75 1.75 0 0 0-3.5 0",
  cancelled: `${RING}M5.25 8h5.5`,
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
