import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { useCell } from "../cell";
import type { Real } from "../data/documents";
import { theme } from "../theme";
import { day, figure } from "../words";

const HEIGHT = 190;

/** The lines differ in their dashes as well as in colour. A band is two of `edge`, the lower first. `failed` has only rings. */
const pens = {
  run: { colour: "--accent", width: 2, dash: [] },
  expected: { colour: "--muted", width: 1.25, dash: [5, 4] },
  limit: { colour: "--bad", width: 1.5, dash: [2, 3] },
  failed: { colour: "--bad", width: 0, dash: [] },
  edge: { colour: "--band", width: 0, dash: [] },
};

export interface Trace {
  label: string;
  pen: keyof typeof pens;
  values: readonly (Real | null | undefined)[];
}

export interface Plot {
  x: { label: string; values: number[]; isTime?: boolean; describe?: (index: number) => string };
  traces: Trace[];
  /** Vertical lines. */
  marks?: { x: number; label: string }[];
  /** Crosses on the x axis, for runs that failed. */
  crosses?: { x: number; isExcused: boolean }[];
  isFromZero?: boolean;
  onPick?: (index: number) => void;
}

const colourOf = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });
const tick = (value: number): string => (Math.abs(value) >= 1e4 ? compact.format(value) : figure(value));

function drawMarks(chart: uPlot, marks: Plot["marks"] = []): void {
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = colourOf("--warning");
  ctx.lineWidth = devicePixelRatio;
  ctx.font = `${11 * devicePixelRatio}px ${colourOf("--mono")}`;
  ctx.textBaseline = "bottom";
  let taken = 0;
  for (const { x, label } of marks.toSorted((one, other) => one.x - other.x)) {
    const left = Math.round(chart.valToPos(x, "x", true));
    if (left < bbox.left - 1 || left > bbox.left + bbox.width + 1) continue;
    ctx.strokeRect(left, bbox.top, 0, bbox.height);
    const { width } = ctx.measureText(label);
    const start = Math.max(bbox.left, Math.min(left - width / 2, ctx.canvas.width - width));
    if (start < taken) continue;
    ctx.textAlign = "left";
    ctx.fillText(label, start, bbox.top - 2);
    taken = start + width + 4;
  }
  ctx.restore();
}

function drawCrosses(chart: uPlot, crosses: Plot["crosses"] = []): void {
  const { ctx, bbox } = chart;
  const arm = 3 * devicePixelRatio;
  const foot = bbox.top + bbox.height;
  ctx.save();
  ctx.lineWidth = 1.75 * devicePixelRatio;
  for (const { x, isExcused } of crosses) {
    const left = chart.valToPos(x, "x", true);
    if (left < bbox.left - 1 || left > bbox.left + bbox.width + 1) continue;
    ctx.strokeStyle = colourOf(isExcused ? "--warning" : "--bad");
    ctx.beginPath();
    for (const side of [-arm, arm]) {
      ctx.moveTo(left - side, foot - arm);
      ctx.lineTo(left + side, foot + arm);
    }
    ctx.stroke();
  }
  ctx.restore();
}

function pointsOf(pen: Trace["pen"]): uPlot.Series.Points {
  if (pen === "failed") return { show: true, size: 9, width: 2, stroke: colourOf("--bad"), fill: colourOf("--card") };
  return pen === "run" ? { size: 5, fill: colourOf(pens.run.colour) } : { show: false };
}

function optionsOf(plot: () => Plot, width: number): uPlot.Options {
  const { x, traces, isFromZero } = plot();
  const lines = { stroke: colourOf("--line"), width: 1 };
  const axis = { stroke: colourOf("--muted"), font: `12px ${colourOf("--sans")}`, grid: lines, ticks: { show: false } };
  const edge = traces.findIndex(({ pen }) => pen === "edge");
  const steps = [1, 2, 5]
    .flatMap((first) => [0, 1, 2, 3, 4, 5, 6, 7].map((power) => first * 10 ** power))
    .sort((a, b) => a - b);
  const dates: uPlot.Axis.Values = (_chart, times, _axis, _space, gap) =>
    times.map((time) => (gap >= 86_400 ? day(time * 1000) : new Date(time * 1000).toLocaleTimeString("en-GB")));
  return {
    width,
    height: HEIGHT,
    padding: [18, 22, 0, 0],
    scales: {
      x: { time: x.isTime ?? false },
      y: isFromZero ? { range: (_chart, _least, most) => [0, most * 1.06 || 1] } : {},
    },
    axes: [
      { ...axis, size: 28, space: 70, ...(x.isTime ? { values: dates } : { incrs: steps }) },
      { ...axis, size: 58, values: (_chart, values) => values.map(tick) },
    ],
    series: [
      {
        label: x.label,
        value: (_chart, value, _series, index) => (index === null ? "" : (plot().x.describe?.(index) ?? value)),
      },
      ...traces.map(({ label, pen }): uPlot.Series => {
        const { colour, width, dash } = pens[pen];
        return {
          label,
          class: pen,
          width,
          dash,
          stroke: colourOf(colour),
          spanGaps: true,
          points: pointsOf(pen),
          value: (_chart, value) => (value === null ? "" : figure(value)),
        };
      }),
    ],
    bands: edge < 0 ? [] : [{ series: [edge + 2, edge + 1], fill: colourOf("--band") }],
    legend: { markers: { show: true, width: 0 } },
    hooks: { draw: [(chart) => drawMarks(chart, plot().marks), (chart) => drawCrosses(chart, plot().crosses)] },
  };
}

const dataOf = ({ x, traces }: Plot): uPlot.AlignedData => [
  x.values,
  ...traces.map(({ values }) => values.map((value) => (typeof value === "number" ? value : null))),
];

/** `children` says in words what the picture shows. */
export function Chart({ title, plot, children }: { title: string; plot: Plot; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(null);
  const latest = useRef(plot);
  latest.current = plot;
  const look = [useCell(theme), plot.x.isTime, ...plot.traces.map(({ label }) => label)].join();

  // biome-ignore lint/correctness/useExhaustiveDependencies: its options are read once, so a new look is a new chart.
  useLayoutEffect(() => {
    if (!box.current) return;
    const parent = box.current;
    const made = new uPlot(
      optionsOf(() => latest.current, parent.clientWidth),
      dataOf(latest.current),
      parent,
    );
    // A double click undoes a zoom, so a click waits to see that no second one follows.
    let pick: number | undefined;
    made.over.addEventListener("click", ({ detail }) => {
      const { idx } = made.cursor;
      clearTimeout(pick);
      if (detail === 1 && idx != null) pick = window.setTimeout(() => latest.current.onPick?.(idx), 350);
    });
    const resizes = new ResizeObserver(
      () => made.width === parent.clientWidth || made.setSize({ width: parent.clientWidth, height: HEIGHT }),
    );
    resizes.observe(parent);
    chart.current = made;
    return () => {
      clearTimeout(pick);
      resizes.disconnect();
      made.destroy();
    };
  }, [look]);

  // New data undoes a zoom, so the same data is not set again.
  const data = JSON.stringify([dataOf(plot), plot.marks, plot.crosses]);
  useLayoutEffect(() => chart.current?.setData(JSON.parse(data)[0]), [data]);

  return (
    <figure class="card chart">
      <figcaption>
        <strong>{title}</strong>
        <span class="muted">{children}</span>
      </figcaption>
      <div ref={box} aria-hidden="true" />
    </figure>
  );
}
