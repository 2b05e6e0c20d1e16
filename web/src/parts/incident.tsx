import { href } from "../address";
import type { Incident, IncidentExample, OpenIncident } from "../data/documents";
import { counted, gpuTime } from "../words";
import { Bisect, PutInQuarantine, Retry } from "./actions";
import { Cause, familyOf } from "./causes";
import { keyEvidence, Quoted } from "./evidence";
import { Issue } from "./issue";
import { Fact } from "./layout";
import { JobLinks, jobHref, Link, logHref, When } from "./links";
import { Sentence } from "./states";
import { ContrastLine, CulpritLine, SuspectCommits } from "./suspects";

/** A report's incidents have more fields than others, and those of a report that are still open have an example. */
export type AnyIncident = Incident & Partial<OpenIncident>;

interface Props {
  incident: AnyIncident;
  /** The pipeline that has the incident's `example`. */
  pipeline: number;
}

/** The incident as it stood after that pipeline, or after a later night of its branch. */
export const incidentHref = ({ signature }: { signature: string }, pipeline: number): string =>
  href(["incidents", signature], { pipeline });

function excuseOf({ excused, example }: AnyIncident): string | null {
  if (!excused || !example) return null;
  if (example.covered_by !== null) return "in quarantine";
  return example.job_status === "passed" ? "passed on retry" : "allowed to fail";
}

function NextSteps({ incident, pipeline, example }: Props & { example: IncidentExample }) {
  const { job, attempt, diagnosis } = example;
  const hasLines = diagnosis.evidence.some(({ line }) => line > 0);
  const isFailing = example.job_status === "failed" && !incident.fixed;
  const isOfCode = isFailing && !diagnosis.retryable && !incident.flaky;
  return (
    <div class="controls">
      <Link class="button primary" to={(hasLines ? logHref : jobHref)(pipeline, job, { attempt })}>
        Open the {hasLines ? "log" : "job"}
      </Link>
      {isOfCode && !incident.culprit && incident.last_good && (
        <Bisect pipeline={pipeline} job={job} good={incident.last_good} bad={incident.first} />
      )}
      {isFailing && !isOfCode && <Retry pipeline={pipeline} jobs={incident.jobs} />}
      {isFailing && example.covered_by === null && <PutInQuarantine pipeline={pipeline} job={job} />}
    </div>
  );
}

export function IncidentCard({ incident, pipeline }: Props) {
  const { example, culprit, last_good, fixed, fixed_by } = incident;
  const evidence = example && keyEvidence(example.diagnosis);
  const settings = Object.entries(incident.shared_settings).map(([name, value]) => `${name}=${value}`);
  const notes = [excuseOf(incident), incident.flaky && "flaky"].filter((note) => typeof note === "string");
  return (
    <article class={`card incident ${familyOf(incident.category).key}`}>
      <div class="title">
        <Cause category={incident.category} />
        <h3>
          <Link to={incidentHref(incident, pipeline)}>{incident.summary}</Link>
        </h3>
        {notes.map((note) => (
          <span key={note} class="tag">
            {note}
          </span>
        ))}
      </div>
      {example && evidence && <Quoted place={{ pipeline, ...example }} {...evidence} />}
      <dl class="facts">
        <Fact name={counted(incident.jobs.length, "job")}>
          <JobLinks names={incident.jobs} to={(name) => jobHref(pipeline, name)} />{" "}
          <span class="muted">{incident.owners.length > 0 ? `of ${incident.owners.join(", ")}` : "with no owner"}</span>
        </Fact>
        {incident.issue && (
          <Fact name="Tracked in">
            <Issue of={incident.issue} />
          </Fact>
        )}
        {incident.status !== "new" && (
          <Fact name="Since">
            <When at={incident.first} />, with {counted(incident.failures, "failure")} and{" "}
            {gpuTime(incident.gpu_hours_lost)} lost
          </Fact>
        )}
        {culprit && (
          <Fact name="Culprit">
            <CulpritLine culprit={culprit} />
          </Fact>
        )}
        {!culprit && last_good && !example?.diagnosis.retryable && (
          <Fact name="Suspects">
            <SuspectCommits from={last_good} to={incident.first} />
          </Fact>
        )}
        {incident.what_changed && (
          <Fact name="Changed">
            <ContrastLine contrast={incident.what_changed} />
          </Fact>
        )}
        {settings.length > 0 && <Fact name="Only with">{settings.join(", ")}</Fact>}
        {fixed && <Fact name="Fixed">{fixed_by ? <CulpritLine culprit={fixed_by} /> : <When at={fixed} />}</Fact>}
        {!fixed && example?.diagnosis.advice && (
          <Fact name="Next">
            <Sentence text={example.diagnosis.advice} />
          </Fact>
        )}
      </dl>
      {example && <NextSteps incident={incident} pipeline={pipeline} example={example} />}
    </article>
  );
}
