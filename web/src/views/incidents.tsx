import { address, countIn, href } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { Incident, IncidentList, Job, JobPage, PipelineSummary } from "../data/documents";
import { type Line, lineName, lineOf, useAskedLine } from "../data/lines";
import { Cause } from "../parts/causes";
import { Choice, LineChoice, StatusChoice } from "../parts/filters";
import { IncidentCard, incidentHref } from "../parts/incident";
import { Issue } from "../parts/issue";
import { Head, Section, Table, useFew } from "../parts/layout";
import { Empty, NoNight, Shown } from "../parts/states";
import { Status } from "../parts/status";
import { capital, counted, day, distinct, gpuTime } from "../words";

/** An incident with the evidence of its last failure, in its smallest job. */
function Occurrence({ incident }: { incident: Incident }) {
  const { signature, last } = incident;
  const answer = useAnswer<JobPage>(["pipelines", last.pipeline, "jobs"], { signature, limit: 200 });
  const card = ({ jobs }: { jobs: Job[] }) => {
    const [job] = jobs.toSorted((one, other) => one.nodes - other.nodes);
    const attempt = job?.attempts.findLast(({ diagnosis }) => diagnosis?.signature === signature);
    const example = job &&
      attempt?.diagnosis && {
        job: job.name,
        attempt: attempt.number,
        job_status: job.status,
        covered_by: job.covered_by,
        diagnosis: attempt.diagnosis,
      };
    const excused = jobs.every((one) => one.status === "passed" || one.allow_failure || one.covered_by !== null);
    const names = jobs.length > 0 ? jobs.map(({ name }) => name) : incident.jobs;
    return <IncidentCard incident={{ ...incident, jobs: names, example, excused }} pipeline={last.pipeline} />;
  };
  return (
    <Section title={`${capital(incident.status)}, last seen on ${day(last.time)}`}>
      <Shown answer={answer}>{card}</Shown>
    </Section>
  );
}

function One({ all, line }: { all: Incident[]; line: Line }) {
  const [shown, more] = useFew(all, 3);
  if (all.length === 0) {
    return (
      <Empty title="No incident has this signature">
        It may be of a pipeline that still runs, or of another branch.{" "}
        <a href={href(["incidents"], lineOf(line))}>See the others</a>.
      </Empty>
    );
  }
  return (
    <>
      {shown.map((incident) => (
        <Occurrence key={incident.first.pipeline} incident={incident} />
      ))}
      {more}
    </>
  );
}

function List({ all }: { all: Incident[] }) {
  const { status, owner } = useCell(address).query;
  const wanted = all.filter((one) => one.status === (status ?? one.status) && (!owner || one.owners.includes(owner)));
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
              <Status of={one.status} /> {one.issue && <Issue of={one.issue} />}
            </td>
            <td>
              <Cause category={one.category} />
            </td>
            <td>{one.jobs.length > 2 ? counted(one.jobs.length, "job") : one.jobs.join(", ")}</td>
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

export function Incidents({ signature }: { signature?: string }) {
  const asked = useAskedLine();
  const id = countIn(useCell(address).query.pipeline);
  const named = useAnswer<PipelineSummary>(id ? ["pipelines", id, "summary"] : null);
  const of = named.value ? lineOf(named.value) : asked;
  const latest = useAnswer<PipelineSummary>(id && !named.value ? null : ["pipelines", "night", "summary"], of);
  // A retry or a pull request can have an incident that no night has.
  const isOwn =
    id && (!named.value || latest.failure || named.value.purpose !== "regular" || id > (latest.value?.id ?? id));
  const night = isOwn ? named : latest;
  const line = night.value;
  const answer = useAnswer<IncidentList>(line && ["pipelines", line.id, "incidents"], { all: true });
  const all = answer.value?.incidents.toSorted(openFirst) ?? [];
  return (
    <>
      <Head
        title={signature ? `Incident ${signature}` : "Incidents"}
        about={line && `Failures that share a signature, in ${lineName(line)}`}
      >
        {line && !signature && (
          <>
            <LineChoice line={line} view="incidents" />
            <StatusChoice options={["new", "ongoing", "fixed"]} />
            <Choice
              label="Owner"
              name="owner"
              options={answer.value && distinct(all.flatMap(({ owners }) => owners))}
            />
          </>
        )}
      </Head>
      <Shown answer={night} missing={!id && <NoNight />}>
        {(line) => (
          <Shown answer={answer}>
            {() =>
              signature ? (
                <One all={all.filter((one) => one.signature === signature)} line={line} />
              ) : (
                <List all={all} />
              )
            }
          </Shown>
        )}
      </Shown>
    </>
  );
}
