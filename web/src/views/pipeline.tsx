import { address, href, pathOf } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import { API, saved } from "../data/client";
import type { Job, Pipeline, ReviewedJob } from "../data/documents";
import { lineName, useLineForMenu } from "../data/lines";
import { Cancel, Retry } from "../parts/actions";
import { Cause } from "../parts/causes";
import { Choice, hasName, NameFilter, StatusChoice } from "../parts/filters";
import { Head, Section, Table, useFew } from "../parts/layout";
import { Commit, jobHref } from "../parts/links";
import { Problems } from "../parts/problems";
import { PausedQueue, waited, waitsOf } from "../parts/queue";
import { RetryLink } from "../parts/recovery";
import { LeftOut, Selected } from "../parts/selection";
import { Empty, Shown } from "../parts/states";
import { JobStatus, jobStatuses, Mark, Status, Tally, toneOf } from "../parts/status";
import { distinct, duration, gpuTime, moment, secondsBetween } from "../words";
import { Origin } from "./pipelines";

/** Each attempt's wait, as a thin line, and its run. */
function Timeline({ job, pipeline }: { job: Job; pipeline: Pipeline }) {
  const length = secondsBetween(pipeline.created_at, pipeline.ended_at) || 1;
  const at = (time: string | null) => Math.min(100, (100 * secondsBetween(pipeline.created_at, time)) / length);
  const spans = waitsOf(job).flatMap((wait, index) => {
    const { status = "", started_at, ended_at = null } = job.attempts[index] ?? {};
    return [
      { kind: "wait", name: "waited", ...wait },
      ...(started_at
        ? [
            {
              kind: job.excused && status === "failed" ? "warning" : toneOf(status),
              name: "ran",
              from: started_at,
              to: ended_at,
            },
          ]
        : []),
    ];
  });
  if (spans.length === 0) return null;
  const words = spans.map(({ name, from, to }) => `${name} ${duration(secondsBetween(from, to))}`).join(", ");
  return (
    <div class="timeline" role="img" aria-label={words} title={words}>
      {spans.map(({ kind, from, to }) => (
        <span key={kind + from} class={kind} style={{ left: `${at(from)}%`, width: `${at(to) - at(from)}%` }} />
      ))}
    </div>
  );
}

function JobRow({ job, pipeline }: { job: ReviewedJob; pipeline: Pipeline }) {
  const last = job.attempts.at(-1);
  const wait = waitsOf(job).at(-1);
  return (
    <tr>
      <th scope="row">
        <a href={jobHref(pipeline.id, job.name)}>{job.name}</a>
      </th>
      <td>
        <JobStatus job={job} />
        {job.retry && (
          <p>
            <RetryLink retry={job.retry} />
          </p>
        )}
      </td>
      <td>{job.diagnosis ? <Cause category={job.diagnosis.category} /> : job.reason || last?.waiting_for || null}</td>
      <td>{job.owner || null}</td>
      <td data-label="nodes">{job.nodes}</td>
      <td data-label="waited">{wait && waited(wait)}</td>
      <td data-label="ran">{last?.started_at && duration(secondsBetween(last.started_at, last.ended_at))}</td>
      <td class="wide">
        <Timeline job={job} pipeline={pipeline} />
      </td>
    </tr>
  );
}

function Remarks({ pipeline }: { pipeline: Pipeline }) {
  const blocked = pipeline.jobs.filter(({ status }) => status === "blocked");
  const [shown, more] = useFew(blocked, 4);
  return (
    <>
      {pipeline.matrices.map(({ recipe, summary }) => (
        <p key={recipe + summary} class="notice">
          <code>{recipe}</code> {summary}
        </p>
      ))}
      {blocked.length > 0 && (
        <Section title="Blocked" count={blocked.length}>
          <ul class="card items">
            {shown.map((job) => (
              <li key={job.name}>
                <Mark tone="warning" />
                <div>
                  <a class="name" href={jobHref(pipeline.id, job.name)}>
                    {job.name}
                  </a>{" "}
                  <span class="muted">{job.owner}</span> {job.excused && <span class="tag">allowed</span>}
                  <Problems job={job} />
                </div>
              </li>
            ))}
          </ul>
          {more}
        </Section>
      )}
    </>
  );
}

function Jobs({ pipeline }: { pipeline: Pipeline }) {
  const { query } = useCell(address);
  const start = (job: Job) => Date.parse(job.attempts[0]?.started_at ?? "") || Number.MAX_SAFE_INTEGER;
  // Excused failures come after the others, and before the jobs that passed.
  const rank = ({ status, excused }: Job) => (excused ? jobStatuses.indexOf("running") : jobStatuses.indexOf(status));
  // While it runs the rows stay where they are, so that none moves from under the pointer.
  const order = (one: Job, other: Job) =>
    pipeline.ended_at ? rank(one) - rank(other) || start(one) - start(other) : 0;
  const jobs = pipeline.jobs
    .filter(
      (job) =>
        hasName(job.name, query.job) &&
        job.status === (query.status ?? job.status) &&
        job.owner === (query.owner ?? job.owner),
    )
    .sort(order);
  const length = duration(secondsBetween(pipeline.created_at, pipeline.ended_at));
  return (
    <Section title="Jobs" count={jobs.length}>
      <div class="controls filters">
        <NameFilter />
        <StatusChoice options={jobStatuses} />
        <Choice label="Owner" name="owner" options={distinct(pipeline.jobs.map(({ owner }) => owner))} />
      </div>
      {jobs.length === 0 ? (
        <Empty title="No job matches">Loosen a filter.</Empty>
      ) : (
        <Table
          heads={["Job", "Status", "Cause", "Owner", "Nodes", "Waited", "Ran", `Waiting and running, over ${length}`]}
        >
          {jobs.map((job) => (
            <JobRow key={job.name} job={job} pipeline={pipeline} />
          ))}
        </Table>
      )}
    </Section>
  );
}

function Whole({ pipeline }: { pipeline: Pipeline }) {
  const { id, jobs, skipped, ended_at } = pipeline;
  useLineForMenu(pipeline);
  const about = (
    <>
      {lineName(pipeline)} · {moment(pipeline.created_at)} · <Commit hash={pipeline.commit} />
      {pipeline.dirty && " with uncommitted changes"} · started by <Origin pipeline={pipeline} /> ·{" "}
      {gpuTime(pipeline.gpu_hours_used)}
    </>
  );
  return (
    <>
      <Head title={`Pipeline ${id}`} status={<Status of={pipeline.status} />} about={about}>
        <a href={href(["morning", id])}>Report</a>
        {!saved && <a href={href(["compare"], { after: id })}>Compare</a>}
        {!saved && <a href={API + pathOf(["pipelines", id, "report"], { format: "html" })}>Save as a file</a>}
        {!ended_at && <Cancel pipeline={id} bisection={pipeline.bisection} />}
        {jobs.some(({ status, quarantine }) => status !== "passed" && !quarantine) && <Retry pipeline={id} />}
      </Head>
      <div role="status">
        <Tally of={pipeline.tally} />
      </div>
      {jobs.some(({ status }) => status === "queued") && <PausedQueue />}
      <LeftOut pipeline={pipeline} />
      <Remarks pipeline={pipeline} />
      {jobs.length > 0 && <Jobs pipeline={pipeline} />}
      <Selected pipeline={pipeline} />
      {skipped.length > 0 && (
        <details>
          <summary>Recipes that were left out ({skipped.length})</summary>
          {skipped.map(({ recipe, reason }) => (
            <p key={recipe + reason}>
              <code>{recipe}</code> {reason}
            </p>
          ))}
        </details>
      )}
    </>
  );
}

export function PipelineView({ id }: { id: number }) {
  const answer = useAnswer<Pipeline>(["pipelines", id], {}, { pipeline: id, pollsWhile: ({ ended_at }) => !ended_at });
  return <Shown answer={answer}>{(pipeline) => <Whole pipeline={pipeline} />}</Shown>;
}
