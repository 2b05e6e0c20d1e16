import { address, countIn, href } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { Incident, IncidentList, Job, JobPage, PipelineSummary } from "../data/documents";
import { type Line, lineName, lineOf, useAskedLine } from "../data/lines";
import { Cause, causeName } from "../parts/causes";
import { Choice, LineChoice, StatusChoice } from "../parts/filters";
import { IncidentCard, incidentHref, standingOf } from "../parts/incident";
import { Issue } from "../parts/issue";
import { Head, Section, Table, useFew } from "../parts/layout";
import { Empty, NoNight, Shown } from "../parts/states";
import { Status } from "../parts/status";
import { capital, counted, day, distinct, gpuTime } from "../words";

/** An incident with the evidence of its last failure, in its smallest job. */
function Occurrence({ incident, night }: { incident: Incident; night: number }) {
  const { signature, last } = incident;
  const answer = useAnswer<JobPage>(
    ["pipelines", last.pipeline, "jobs"],
    { signature, limit: 1000 },
    { allOf: "jobs" },
  );
  const card = ({ jobs }: { jobs: Job[] }) => {
    const hasRecovered = ({ name }: Job) => Number(!incident.failing.includes(name));
    const [job] = jobs.toSorted((one, other) => hasRecovered(one) - hasRecovered(other) || one.nodes - other.nodes);
    const attempt = job?.attempts.findLast(({ diagnosis }) => diagnosis?.signature === signature);
    const example = job &&
      attempt?.diagnosis && {
        job: job.name,
        attempt: attempt.number,
        job_status: job.status,
        covered_by: job.covered_by,
        diagnosis: attempt.diagnosis,
      };
    // Its last pipeline may be a retry of only some of its jobs.
    const elsewhere = {
      jobs: incident.failing.filter((name) => !jobs.some((one) => one.name === name)),
      pipeline: night,
    };
    const excused = elsewhere.jobs.length === 0 && jobs.every((one) => one.status === "passed" || one.excused);
    return <IncidentCard incident={{ ...incident, example, excused }} pipeline={last.pipeline} elsewhere={elsewhere} />;
  };
  return (
    <Section title={`${capital(standingOf(incident))}, last seen on ${day(last.time)}`}>
      <Shown answer={answer}>{card}</Shown>
    </Section>
  );
}

function One({ all, line, night }: { all: Incident[]; line: Line; night: number }) {
  const [shown, more] = useFew(all, 3);
  if (all.length === 0) {
    return (
      <Empty title="There is no such incident">
        It may be of a pipeline that still runs, or of another branch.{" "}
        <a href={href(["incidents"], lineOf(line))}>See the others</a>.
      </Empty>
    );
  }
  return (
    <>
      {shown.map((incident) => (
        <Occurrence key={incident.first.pipeline} incident={incident} night={night} />
      ))}
      {more}
    </>
  );
}

const jobsText = (jobs: string[]): string => (jobs.length > 2 ? counted(jobs.length, "job") : jobs.join(", "));

function List({ all }: { all: Incident[] }) {
  const { status, owner } = useCell(address).query;
  const wanted = all.filter((one) => (!status || standingOf(one) === status) && (!owner || one.owners.includes(owner)));
  const [shown, more] = useFew(wanted, 100);
  if (wanted.length === 0)
    return (
      <Empty title="No incidents">{all.length > 0 ? "Loosen a filter." : "No job has failed on this branch."}</Empty>
    );
  return (
    <>
      <Table heads={["Incident", "Status", "Cause", "Jobs", "Owners", "Seen", "Lost"]} kind="wordy">
        {shown.map((one) => (
          <tr key={one.signature + one.first.pipeline}>
            <th scope="row">
              <a href={incidentHref(one, one.last.pipeline)}>{one.summary}</a>
            </th>
            <td>
              <Status of={standingOf(one)} /> {one.issue && <Issue of={one.issue} />}
            </td>
            <td>
              <Cause category={one.category} />
            </td>
            <td>{jobsText(one.fixed ? one.jobs : one.failing)}</td>
            <td>{one.owners.join(", ") || null}</td>
            <td data-label="seen" class="unbroken">
              {[...new Set([day(one.first.time), day(one.last.time)])].join(" – ")}
            </td>
            <td data-label="lost" class="unbroken">
              {gpuTime(one.gpu_hours_lost)}
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </>
  );
}

const openFirst = (one: Incident, other: Incident): number =>
  Number(one.status === "fixed") - Number(other.status === "fixed") || other.first.pipeline - one.first.pipeline;

function titleOf(incident: Incident | undefined): string {
  if (!incident) return "Incident";
  return `${causeName(incident.category)} in ${jobsText(incident.fixed ? incident.jobs : incident.failing)}`;
}

export function Incidents({ signature }: { signature?: string }) {
  const asked = useAskedLine();
  const id = countIn(useCell(address).query.pipeline);
  const named = useAnswer<PipelineSummary>(id ? ["pipelines", id, "summary"] : null);
  const of = named.value ? lineOf(named.value) : asked;
  const night = useAnswer<PipelineSummary>(id && !named.value ? null : ["pipelines", "night", "summary"], of);
  // A retry since the night counts, as it does for `meshci incidents`. Somebody's uncommitted changes do not.
  const newest = useAnswer<PipelineSummary>(
    night.value && ["pipelines", "newest", "summary"],
    night.value && lineOf(night.value),
  );
  const latest = !night.value || newest.value?.dirty ? night : newest;
  // A run by hand or a pull request can have an incident that the branch does not.
  const isOwn =
    id &&
    (!named.value ||
      night.failure ||
      named.value.purpose !== "regular" ||
      named.value.dirty ||
      id > (latest.value?.id ?? id));
  const asOf = isOwn ? named : latest;
  const line = asOf.value;
  const answer = useAnswer<IncidentList>(line && ["pipelines", line.id, "incidents"], { all: true });
  const all = answer.value?.incidents.toSorted(openFirst) ?? [];
  const its = all.filter((one) => one.signature === signature);
  return (
    <>
      <Head
        title={signature ? titleOf(its[0]) : "Incidents"}
        about={line && `Failures with ${signature ? "this cause" : "one cause"}, in ${lineName(line)}`}
      >
        {line && !signature && (
          <>
            <LineChoice line={line} view="incidents" />
            <StatusChoice options={["new", "ongoing", "fixed", "removed"]} />
            <Choice
              label="Owner"
              name="owner"
              options={answer.value && distinct(all.flatMap(({ owners }) => owners))}
            />
          </>
        )}
      </Head>
      <Shown answer={asOf} missing={!id && <NoNight />}>
        {(line) => (
          <Shown answer={answer}>
            {() => (signature ? <One all={its} line={line} night={night.value?.id ?? line.id} /> : <List all={all} />)}
          </Shown>
        )}
      </Shown>
    </>
  );
}
