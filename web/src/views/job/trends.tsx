import { address, go } from "../../address";
import { useCell } from "../../cell";
import { useAnswer } from "../../data/answer";
import type { History, JobRun, PipelineSummary, RunFailure, Shift, ShiftList } from "../../data/documents";
import { Cause, causeName } from "../../parts/causes";
import { ChangeItem } from "../../parts/change";
import { Chart, type Plot } from "../../parts/chart";
import { Choice } from "../../parts/filters";
import { Section, Table, useFew } from "../../parts/layout";
import { Commit, jobHref } from "../../parts/links";
import { Empty, Shown } from "../../parts/states";
import { Ending, endingName } from "../../parts/status";
import { counted, day, distinct, figure, metricName, short } from "../../words";

interface MetricProps {
  job: string;
  metric: string;
  history: History;
  changes: Shift[];
}

const failureName = ({ category, excused }: RunFailure): string =>
  `${endingName({ status: "failed", excused })}: ${causeName(category)}`;

/** Runs are in the order of their commits, so a late run of an old commit is drawn just before the next commit's. */
function placesOf(runs: JobRun[]): number[] {
  const places: number[] = [];
  for (const { time } of runs.toReversed())
    places.unshift(Math.min(Date.parse(time) / 1000, (places[0] ?? Number.POSITIVE_INFINITY) - 0.001));
  return places;
}

/** Change points are sought only among the runs that trained to their end. */
function captionOf(metric: string, { metrics, runs }: History, changes: Shift[]): string {
  const point = metrics[metric]?.at(-1);
  const moves = changes.length > 0 ? counted(changes.length, "change") : "no change";
  const last = runs.at(-1);
  if (!last?.failure) return point ? `last ${figure(point.value)}; ${moves}` : "only failed runs have it";
  const reached = last.failure.reached[metric];
  if (point?.pipeline === last.pipeline) return `last ${figure(point.value)}, in a run that failed; ${moves}`;
  const stopped = `the last run failed${reached === undefined ? "" : ` at ${figure(reached)}`}`;
  return point ? `${stopped}; before it ${figure(point.value)}, with ${moves}` : stopped;
}

function MetricChart({ job, metric, history, changes }: MetricProps) {
  const { runs } = history;
  const places = placesOf(runs);
  const values = new Map(history.metrics[metric]?.map(({ pipeline, value }) => [pipeline, value]));
  const failed = runs.map(({ pipeline, failure }) => failure && (failure.reached[metric] ?? values.get(pipeline)));
  const describe = (index: number) => {
    const { time = 0, commit = "", failure } = runs[index] ?? {};
    return `${day(time)} ${short(commit)}${failure ? `, ${failureName(failure)}` : ""}`;
  };
  const plot: Plot = {
    x: { label: "run", values: places, isTime: true, describe },
    traces: [
      { label: "value", pen: "run", values: runs.map(({ pipeline }) => values.get(pipeline)) },
      ...(failed.some((value) => value != null)
        ? [{ label: "failed at", pen: "failed" as const, values: failed }]
        : []),
    ],
    marks: changes.map(({ to, kind }) => ({
      x: places[runs.findIndex(({ pipeline }) => pipeline === to.pipeline)] ?? 0,
      label: kind === "drift" ? "drift" : short(to.commit),
    })),
    crosses: runs.flatMap(({ failure }, index) =>
      failure ? { x: places[index] ?? 0, isExcused: failure.excused !== null } : [],
    ),
    onPick: (index: number) => go(["pipelines", runs[index]?.pipeline ?? 0, "jobs", job]),
  };
  return (
    <Chart title={metricName(metric)} plot={plot}>
      {captionOf(metric, history, changes)}
    </Chart>
  );
}

function FailedRuns({ job, runs }: { job: string; runs: JobRun[] }) {
  const failed = runs.flatMap(({ failure, ...where }) => (failure ? { where, failure } : [])).reverse();
  const [shown, more] = useFew(failed, 5);
  if (failed.length === 0) return null;
  return (
    <Section title="Failed runs, marked ✕" count={failed.length}>
      <Table heads={["Run", "Status", "Cause"]}>
        {shown.map(({ where, failure: { category, summary, excused } }) => (
          <tr key={where.pipeline}>
            <th scope="row">
              <a href={jobHref(where.pipeline, job)}>{day(where.time)}</a> <Commit hash={where.commit} />
            </th>
            <td>
              <Ending of={{ status: "failed", excused }} />
            </td>
            <td>
              <Cause category={category} /> {summary}
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </Section>
  );
}

export function JobTrends({ pipeline, job }: { pipeline: PipelineSummary; job: string }) {
  const limit = useCell(address).query.runs ?? 90;
  const parts = ["pipelines", pipeline.id, "jobs", job];
  const history = useAnswer<History>([...parts, "history"], { limit });
  const found = useAnswer<ShiftList>([...parts, "changes"], { limit });
  const changesOf = (metric: string) => found.value?.changes.filter((change) => change.metric === metric) ?? [];
  const charts = (history: History) =>
    distinct([history.metrics, ...history.runs.map(({ failure }) => failure?.reached ?? {})].flatMap(Object.keys))
      .sort((one, other) => changesOf(other).length - changesOf(one).length)
      .map((metric) => (
        <MetricChart key={metric} job={job} metric={metric} history={history} changes={changesOf(metric)} />
      ));
  return (
    <>
      <div class="controls filters">
        <Choice label="Runs up to this one" name="runs" options={["30", "365"]} none="90" />
      </div>
      <Shown answer={history}>
        {(value) =>
          value.runs.length > 0 ? (
            <>
              {value.runs.at(-1)?.pipeline !== pipeline.id && (
                <p class="notice">
                  This run is not in the charts. They have the branch's passed and failed runs of committed trees.
                </p>
              )}
              <div class="charts">{charts(value)}</div>
              <FailedRuns job={job} runs={value.runs} />
            </>
          ) : (
            <Empty title="No history yet">It begins with this job's first run of a committed tree.</Empty>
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
