import { address, go } from "../../address";
import { useCell } from "../../cell";
import { useAnswer } from "../../data/answer";
import type { History, PipelineSummary, Shift, ShiftList } from "../../data/documents";
import { ChangeItem } from "../../parts/change";
import { Chart } from "../../parts/chart";
import { Choice } from "../../parts/filters";
import { Section } from "../../parts/layout";
import { Empty, Shown } from "../../parts/states";
import { counted, day, figure, metricName, short } from "../../words";

interface MetricProps {
  job: string;
  metric: string;
  points: History["metrics"][string];
  changes: Shift[];
}

function MetricChart({ job, metric, points, changes }: MetricProps) {
  const seconds = (time: string) => Date.parse(time) / 1000;
  const describe = (index: number) => `${day(points[index]?.time ?? 0)} ${short(points[index]?.commit ?? "")}`;
  const plot = {
    x: { label: "run", values: points.map(({ time }) => seconds(time)), isTime: true, describe },
    traces: [{ label: "value", pen: "run" as const, values: points.map(({ value }) => value) }],
    marks: changes.map(({ to, kind }) => ({
      x: seconds(to.time),
      label: kind === "drift" ? "drift" : short(to.commit),
    })),
    onPick: (index: number) => go(["pipelines", points[index]?.pipeline ?? 0, "jobs", job]),
  };
  return (
    <Chart title={metricName(metric)} plot={plot}>
      last {figure(points.at(-1)?.value)}; {changes.length > 0 ? counted(changes.length, "change") : "no change"}
    </Chart>
  );
}

export function JobTrends({ pipeline, job }: { pipeline: PipelineSummary; job: string }) {
  const limit = useCell(address).query.runs ?? 90;
  const parts = ["pipelines", pipeline.id, "jobs", job];
  const history = useAnswer<History>([...parts, "history"], { limit });
  const found = useAnswer<ShiftList>([...parts, "changes"], { limit });
  const changesOf = (metric: string) => found.value?.changes.filter((change) => change.metric === metric) ?? [];
  const charts = ({ metrics }: History) =>
    Object.entries(metrics)
      .sort(([one], [other]) => changesOf(other).length - changesOf(one).length)
      .map(([metric, points]) => (
        <MetricChart key={metric} job={job} metric={metric} points={points} changes={changesOf(metric)} />
      ));
  return (
    <>
      <div class="controls filters">
        <Choice label="Runs up to this one" name="runs" options={["30", "365"]} none="90" />
      </div>
      <Shown answer={history}>
        {(value) =>
          Object.keys(value.metrics).length > 0 ? (
            <div class="charts">{charts(value)}</div>
          ) : (
            <Empty title="No history yet">
              It begins with the first run of a committed tree in which this job reaches its end.
            </Empty>
          )
        }
      </Shown>
      <Shown answer={found}>
        {({ changes }) =>
          changes.length > 0 && (
            <Section title="Change points" count={changes.length}>
              <ul class="card items">
                {changes.map((change) => (
                  <ChangeItem key={change.metric + change.to.pipeline} change={change} pipeline={pipeline.id} />
                ))}
              </ul>
            </Section>
          )
        }
      </Shown>
    </>
  );
}
