import { useAnswer } from "../../data/answer";
import type { CurvePoint, Curves, PhaseCurves } from "../../data/documents";
import { Chart, type Trace } from "../../parts/chart";
import type { Place } from "../../parts/evidence";
import { Section } from "../../parts/layout";
import { Shown } from "../../parts/states";
import { figure } from "../../words";

type CurveName = Exclude<keyof CurvePoint, "step">;
type StepNumber = "loss" | "grad_norm" | "mem" | "tps" | "step_time";

const levels: [StepNumber, string][] = [
  ["tps", "Throughput, tokens/s"],
  ["step_time", "Step time, s"],
  ["grad_norm", "Gradient norm"],
];

function Charts({ title, curves: { points, reference, capacity_gib } }: { title: string; curves: PhaseCurves }) {
  const x = { label: "step", values: points.map(({ step }) => Number(step)) };
  const numbers = (name: CurveName) => points.map((point) => point[name]).filter((value) => typeof value === "number");
  const has = (name: CurveName) => points.some((point) => point[name] != null);
  const trace = (label: string, pen: Trace["pen"], name: CurveName): Trace[] =>
    has(name) ? [{ label, pen, values: points.map((point) => point[name]) }] : [];
  const withExpected = (name: StepNumber) => [
    ...trace("this run", "run", name),
    ...trace("expected", "expected", `expected_${name}`),
  ];
  const median = (name: StepNumber) => {
    const sorted = numbers(name).sort((one, other) => one - other);
    return sorted[sorted.length >> 1];
  };
  if (!has("loss") && !has("mem") && !levels.some(([name]) => has(name))) return null;

  const broken = points.find(({ loss }) => typeof loss === "string");
  const astray = points.find(
    ({ loss, low, high }) => loss != null && low != null && (Number(loss) < Number(low) || Number(loss) > Number(high)),
  );
  const marks = [
    ...(astray ? [{ x: Number(astray.step), label: "leaves the band" }] : []),
    ...(broken ? [{ x: Number(broken.step), label: String(broken.loss) }] : []),
  ];
  const peak = Math.max(...numbers("mem"));
  const capacity: Trace[] = capacity_gib
    ? [{ label: "capacity", pen: "limit", values: points.map(() => capacity_gib) }]
    : [];
  const losses = [...withExpected("loss"), ...trace("band", "edge", "low"), ...trace("to", "edge", "high")];
  const memory = [...withExpected("mem"), ...capacity];
  return (
    <Section title={title}>
      {reference && <p class="about">Expected values are those of {reference}.</p>}
      <div class="charts">
        {has("loss") && (
          <Chart title="Loss" plot={{ x, marks, traces: losses }}>
            {figure(points.findLast(({ loss }) => loss != null)?.loss)} at its last step
            {astray ? `; out of the band at step ${astray.step}` : has("low") && !broken && ", inside the band"}
            {broken && `; ${broken.loss} from step ${broken.step}`}
          </Chart>
        )}
        {has("mem") && (
          <Chart title="Memory, GiB" plot={{ x, traces: memory, isFromZero: true }}>
            peak {figure(peak)}
            {capacity_gib ? ` of ${figure(capacity_gib)} (${Math.round((100 * peak) / Number(capacity_gib))}%)` : ""}
          </Chart>
        )}
        {levels
          .filter(([name]) => has(name))
          .map(([name, label]) => (
            <Chart key={name} title={label} plot={{ x, traces: withExpected(name), isFromZero: true }}>
              median {figure(median(name))}
            </Chart>
          ))}
      </div>
    </Section>
  );
}

export function CurveCharts({ place: { pipeline, job, attempt }, isLive }: { place: Place; isLive: boolean }) {
  const answer = useAnswer<Curves>(
    ["pipelines", pipeline, "jobs", job, "curves"],
    { attempt },
    { pipeline, pollsWhile: () => isLive },
  );
  const charts = (curves: Curves) =>
    [curves, ...curves.later_phases].map((phase, index, phases) => {
      const title = phases.length > 1 ? `Training, phase ${index + 1}` : "Training";
      return <Charts key={title} title={title} curves={phase} />;
    });
  return <Shown answer={answer}>{charts}</Shown>;
}
