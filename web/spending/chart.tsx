import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import Plot from "uplot";
import type { Spending } from "../../src/features/usage/index.js";
import { formatCost } from "../../src/format.js";

const HEIGHT = 240;
const DAY_MS = 86_400_000;
/** A day is known by its number since 1970, so no time zone can shift it. */
const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 4 });

/** The cost of each of the last `span` days, as bars. */
export function Chart({ days, span }: { days: Spending[]; span: number }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const plot = new Plot(optionsFor(element), seriesOf(days, span), element);
    const resizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizes.observe(element);
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => plot.redraw();
    return () => {
      theme.onchange = null;
      resizes.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify(days), span]);
  return (
    <figure class="chart" role="img" aria-label="Cost by day. The table below gives the figures, when grouped by day.">
      <div ref={box} />
    </figure>
  );
}

function seriesOf(days: Spending[], span: number): Plot.AlignedData {
  const costs = new Map(days.map(({ group = "", costUsd = 0 }) => [Date.parse(group) / DAY_MS, costUsd]));
  const today = Math.floor((Date.now() - new Date().getTimezoneOffset() * 60_000) / DAY_MS);
  const last = Math.max(today, ...costs.keys());
  const numbers = Array.from({ length: span + 1 }, (_, at) => last - span + at);
  return [numbers, numbers.map((day) => costs.get(day) ?? 0)];
}

/** A canvas cannot use the theme's variables, so the style sheet lends its colours through the element. */
function optionsFor(element: HTMLElement): Plot.Options {
  const style = getComputedStyle(element);
  const axis = { stroke: () => style.color, font: `12px ${style.fontFamily}`, ticks: { show: false } };
  const nameOf = (day: number): string => dayName.format(day * DAY_MS);
  return {
    width: element.clientWidth,
    height: HEIGHT,
    cursor: { x: false, y: false, drag: { x: false } },
    scales: {
      x: { time: false, range: (_, first, last) => [first - 0.6, last + 0.6] },
      y: { range: (_, __, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      {
        ...axis,
        size: 32,
        grid: { show: false },
        space: 70,
        incrs: [1, 2, 7, 14, 30, 60, 120],
        values: (_, ticks) => ticks.map(nameOf),
      },
      {
        ...axis,
        size: 60,
        space: 45,
        grid: { stroke: () => style.borderColor, width: 1 },
        values: (_, ticks) => ticks.map(dollars.format),
      },
    ],
    series: [
      { label: "Day", value: (_, day) => (day === null ? "–" : nameOf(day)) },
      {
        label: "Cost",
        value: (_, usd) => (usd === null ? "–" : formatCost(usd, 0)),
        fill: () => style.accentColor,
        width: 0,
        points: { show: false },
        paths: Plot.paths.bars?.({ size: [0.7, 48], radius: 0.15 }),
      },
    ],
  };
}
