import type { Attempt, Contrast, Diagnosis, Incident, Job, JobDetail, PipelineSummary } from "../../data/documents";
import { Cause, causeName, familyOf } from "../../parts/causes";
import { type Place, Quoted } from "../../parts/evidence";
import { incidentHref, useIncident } from "../../parts/incident";
import { Issue } from "../../parts/issue";
import { Copy, Fact, Section, Table, useFew } from "../../parts/layout";
import { jobHref, Link, logHref, When } from "../../parts/links";
import { Problems } from "../../parts/problems";
import { Terms, useCovers } from "../../parts/quarantine";
import { PausedQueue, waited, waitOf } from "../../parts/queue";
import { RetryLink } from "../../parts/recovery";
import { WhySelected } from "../../parts/selection";
import { Sentence } from "../../parts/states";
import { Mark, Status, toneOf } from "../../parts/status";
import { ContrastLine, CulpritLine, SuspectCommits } from "../../parts/suspects";
import { counted, day, duration, secondsBetween } from "../../words";
import { CodeThatRan } from "./code";
import { CurveCharts } from "./curves";
import { Probes } from "./probes";
import { RankMap } from "./ranks";

function DiagnosisCard({
  diagnosis,
  place,
  pipeline,
  incident,
}: {
  incident?: Incident | null;
  diagnosis: Diagnosis;
  place: Place;
  pipeline: PipelineSummary;
}) {
  const { category, summary, evidence, advice, set_aside } = diagnosis;
  return (
    <article class={`card incident ${familyOf(category).key}`}>
      <div class="title">
        <Cause category={category} />
        <h3>{summary}</h3>
      </div>
      {evidence.map((one) => (
        <Quoted key={one.line + one.text} place={place} {...one} />
      ))}
      <dl class="facts">
        {advice && (
          <Fact name="Next">
            <Sentence text={advice} />
          </Fact>
        )}
        {incident?.culprit && (
          <Fact name="Culprit">
            <CulpritLine culprit={incident.culprit} />
          </Fact>
        )}
        {incident && pipeline.purpose === "regular" && (
          <Fact name="Incident">
            <Link to={incidentHref(diagnosis, pipeline.id)}>
              {counted(incident.jobs.length, "job")}, since {day(incident.first.time)}
            </Link>
          </Fact>
        )}
        {incident?.issue && (
          <Fact name="Tracked in">
            <Issue of={incident.issue} />
          </Fact>
        )}
      </dl>
      {set_aside.length > 0 && <h4>Set aside</h4>}
      {set_aside.map((one) => (
        <div key={one.line + one.text}>
          <p>
            <strong>{causeName(one.category)}?</strong> <Sentence text={one.reason} />
          </p>
          <Quoted place={place} line={one.line} text={one.text} />
        </div>
      ))}
    </article>
  );
}

function Attempts({ job, pipeline, shown }: { job: Job; pipeline: number; shown: number }) {
  return (
    <Section title="Attempts">
      <Table heads={["Attempt", "Status", "Cause", "Waited", "Ran", "Hosts", "Log"]}>
        {job.attempts.map(
          ({ number, status, diagnosis, waiting_since, started_at, ended_at, hosts, slurm_job_id, waiting_for }) => (
            <tr key={number}>
              <th scope="row">
                {number === shown ? (
                  `Attempt ${number}`
                ) : (
                  <a href={jobHref(pipeline, job.name, { attempt: number })}>Attempt {number}</a>
                )}
                {slurm_job_id && <span class="muted"> Slurm job {slurm_job_id}</span>}
              </th>
              <td>
                <Status of={status} />
              </td>
              <td>{diagnosis ? <Cause category={diagnosis.category} /> : waiting_for || null}</td>
              <td data-label="waited">{waited(waitOf({ waiting_since, started_at, ended_at }))}</td>
              <td data-label="ran">{started_at && duration(secondsBetween(started_at, ended_at))}</td>
              <td data-label="on">
                {hosts.length > 8
                  ? `${hosts.slice(0, 7).join(", ")} and ${hosts.length - 7} more`
                  : hosts.join(", ") || null}
              </td>
              <td>
                <a href={logHref(pipeline, job.name, { attempt: number })}>Log</a>
              </td>
            </tr>
          ),
        )}
      </Table>
    </Section>
  );
}

function WhatChanged({ contrast, job, pipeline }: { contrast: Contrast; job: string; pipeline: PipelineSummary }) {
  const [differences, more] = useFew(contrast.differences, 12);
  return (
    <Section title="Since the last good run">
      <dl class="card facts">
        <Fact name="Last good">
          <When at={contrast.since} />
        </Fact>
        <Fact name="Commits">
          <SuspectCommits
            jobs={[job]}
            from={contrast.since}
            to={{ pipeline: pipeline.id, commit: pipeline.commit, time: pipeline.created_at }}
          />
        </Fact>
        <Fact name="Changed">
          <ContrastLine contrast={contrast} />
        </Fact>
      </dl>
      {differences.length > 0 && (
        <Table heads={["What", "Kind", "Before", "After"]}>
          {differences.map(({ area, name, before, after }) => (
            <tr key={area + name}>
              <th scope="row">{name}</th>
              <td>{area}</td>
              <td data-label="before">{before ?? "–"}</td>
              <td data-label="after">{after ?? "–"}</td>
            </tr>
          ))}
        </Table>
      )}
      {more}
    </Section>
  );
}

/** The quarantine that holds now may not be the one, if any, that excused this run. */
function QuarantineNotice({ pipeline, job }: { pipeline: number; job: JobDetail }) {
  const then = job.quarantines.find(({ id }) => id === job.covered_by);
  const covers = useCovers(pipeline, job.diagnosis?.signature);
  const now = covers?.find((one) => one.job === job.name);
  if (now) {
    return (
      <p class="notice warning">
        In quarantine{job.quarantines.some(({ id }) => id === now.id) || then ? "" : " from a later run"}{" "}
        <Terms quarantine={now} />
      </p>
    );
  }
  if (!then) return null;
  const end = then.lifted_at ? `was lifted on ${day(then.lifted_at)}` : covers && `expired on ${day(then.expires_at)}`;
  return (
    <p class="notice">
      This run was in quarantine, for {then.owner}: {then.reason}
      {end && ` (the quarantine ${end})`}
    </p>
  );
}

export function Overview({ pipeline, job, attempt }: { pipeline: PipelineSummary; job: JobDetail; attempt?: Attempt }) {
  const place = { pipeline: pipeline.id, job: job.name, attempt: attempt?.number ?? 0 };
  const isLast = attempt === job.attempts.at(-1);
  const incident = useIncident(pipeline.id, attempt?.diagnosis?.signature);
  const findings = isLast ? job.findings.filter(({ message }) => message !== job.diagnosis?.summary) : [];
  const isLive = attempt !== undefined && !attempt.ended_at;
  return (
    <>
      {job.status === "queued" && <PausedQueue />}
      {job.reason && (
        <p class="notice">
          <Sentence text={job.reason} />
        </p>
      )}
      {!isLast && (
        <p class="notice">
          This is attempt {place.attempt} of {job.attempts.length}.{" "}
          <a href={jobHref(pipeline.id, job.name)}>See the last</a>.
        </p>
      )}
      {job.retry && (
        <p class={`notice ${toneOf(job.retry.status)}`}>
          At this commit, it <RetryLink retry={job.retry} />.
        </p>
      )}
      <QuarantineNotice pipeline={pipeline.id} job={job} />
      {job.problems.length > 0 && (
        <Section title={job.status === "blocked" ? "Why it could not start" : "Remarks on its recipe"}>
          <div class="card">
            <Problems job={job} />
          </div>
        </Section>
      )}
      {attempt?.diagnosis && (
        <Section title="Diagnosis">
          <DiagnosisCard diagnosis={attempt.diagnosis} place={place} pipeline={pipeline} incident={incident} />
        </Section>
      )}
      {findings.length > 0 && (
        <Section title="Findings">
          <ul class="card items">
            {findings.map(({ severity, message }) => (
              <li key={message}>
                <Mark tone={toneOf(severity)} />
                <p>
                  <Sentence text={`${severity}: ${message}`} />
                </p>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {attempt?.started_at && <RankMap place={place} isLive={isLive} />}
      {attempt?.started_at && <CurveCharts place={place} isLive={isLive} />}
      {isLast && job.probes.length > 0 && <Probes probes={job.probes} />}
      {job.what_changed && <WhatChanged contrast={job.what_changed} job={job.name} pipeline={pipeline} />}
      {attempt?.ended_at && <CodeThatRan place={place} />}
      <WhySelected job={job} />
      {attempt && <Attempts job={job} pipeline={pipeline.id} shown={attempt.number} />}
      {job.reproduce && (
        <Section title="Reproduce it">
          <div class="card command">
            <code>{job.reproduce}</code>
            <Copy text={job.reproduce} />
          </div>
        </Section>
      )}
    </>
  );
}
