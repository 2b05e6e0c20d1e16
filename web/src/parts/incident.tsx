import { href } from "../address";
import { useAnswer } from "../data/answer";
import type { Incident, IncidentExample, IncidentList, OpenIncident, Quarantine } from "../data/documents";
import { counted, gpuTime } from "../words";
import { Bisect, Retry } from "./actions";
import { Cause, familyOf } from "./causes";
import { keyEvidence, Quoted } from "./evidence";
import { Issue } from "./issue";
import { Fact, useFew } from "./layout";
import { JobLinks, jobHref, Link, logHref, When } from "./links";
import { CoverFact, PutInQuarantine, useCovers } from "./quarantine";
import { needsNoRetry, RecoveryLine, RetryLink } from "./recovery";
import { Sentence } from "./states";
import { ContrastLine, CulpritLine, SuspectCommits, Unselected } from "./suspects";

/** A report's incidents have more fields than others, and those of a report that are still open have an example. */
export type AnyIncident = Incident & Partial<OpenIncident>;

interface Props {
  incident: AnyIncident;
  /** The pipeline that has the incident's `example`. */
  pipeline: number;
  /** Jobs that still fail and that it did not run, with a pipeline that did. */
  elsewhere?: { jobs: string[]; pipeline: number };
}

interface Steps {
  example: IncidentExample;
  covers?: Quarantine[];
}

/** The incident as it stood after that pipeline, or after a later night of its branch. */
export const incidentHref = ({ signature }: { signature: string }, pipeline: number): string =>
  href(["incidents", signature], { pipeline });

/** The incident of a pipeline's failure, as it stood after that pipeline. It is undefined until that is known. */
export function useIncident(pipeline: number, signature: string | undefined): Incident | null | undefined {
  const { value } = useAnswer<IncidentList>(signature ? ["pipelines", pipeline, "incidents"] : null);
  return value && (value.incidents.find((one) => one.signature === signature && !one.fixed) ?? null);
}

/** JSON calls an incident fixed even if its jobs were only removed. */
export const standingOf = ({ gone, status }: Incident): string => (gone ? "removed" : status);

function excuseOf({ excused, example }: AnyIncident, covers?: Quarantine[]): string | null {
  if (!excused || !example) return null;
  if (example.covered_by !== null) return covers?.length === 0 ? "was in quarantine" : "in quarantine";
  return example.job_status === "passed" ? "passed on retry" : "allowed to fail";
}

function NextSteps({ incident, pipeline, elsewhere, example, covers }: Props & Steps) {
  const { signature, failing, retries, owners, issue } = incident;
  const { job, attempt, diagnosis } = example;
  const hasLines = diagnosis.evidence.some(({ line }) => line > 0);
  const isFailing = (example.job_status === "failed" || Boolean(elsewhere?.jobs.length)) && !incident.fixed;
  const isOfCode =
    isFailing && !diagnosis.retryable && !incident.flaky && !retries.some(({ status }) => status === "passed");
  const toRetry = failing.filter(
    (name) => !elsewhere?.jobs.includes(name) && !needsNoRetry(retries.find((one) => one.job === name)),
  );
  return (
    <div class="controls">
      <Link class="button primary" to={(hasLines ? logHref : jobHref)(pipeline, job, { attempt })}>
        Open the {hasLines ? "log" : "job"}
      </Link>
      {isOfCode && !incident.culprit && incident.last_good && (
        <Bisect pipeline={pipeline} job={job} good={incident.last_good} bad={incident.first} />
      )}
      {isFailing && !isOfCode && toRetry.length > 0 && <Retry pipeline={pipeline} jobs={toRetry} />}
      {isFailing && covers && (
        <PutInQuarantine {...{ pipeline, signature, covers, issue }} jobs={failing} hasOwner={owners.length > 0} />
      )}
    </div>
  );
}

function Progress({ incident: { retries, recoveries } }: { incident: Incident }) {
  const [shown, more] = useFew(retries, 4);
  return (
    <>
      {retries.length > 0 && (
        <Fact name="Retried">
          {shown.map((retry) => (
            <p key={retry.job}>
              {retry.job} <RetryLink retry={retry} />
            </p>
          ))}
          {more}
        </Fact>
      )}
      {recoveries.map((one) => (
        <Fact key={one.jobs[0]} name={one.kind === "removed" ? "Removed" : "Fixed"}>
          <RecoveryLine recovery={one} />
        </Fact>
      ))}
    </>
  );
}

export function IncidentCard({ incident, pipeline, elsewhere }: Props) {
  const { example, culprit, last_good, fixed, failing } = incident;
  const covers = useCovers(pipeline, fixed ? undefined : incident.signature);
  const jobs = fixed ? incident.jobs : failing;
  const failedIn = (name: string) =>
    incident.recoveries.find((one) => one.jobs.includes(name))?.from.pipeline ??
    (elsewhere?.jobs.includes(name) ? elsewhere.pipeline : pipeline);
  const evidence = example && keyEvidence(example.diagnosis);
  const settings = Object.entries(incident.shared_settings).map(([name, value]) => `${name}=${value}`);
  const notes = [excuseOf(incident, covers), incident.flaky && "flaky"].filter((note) => typeof note === "string");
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
        <Fact name={counted(jobs.length, "job")}>
          <JobLinks names={jobs} to={(name) => jobHref(failedIn(name), name)} />{" "}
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
            <SuspectCommits from={last_good} to={incident.first} jobs={incident.jobs} known={incident.suspects} />
          </Fact>
        )}
        {incident.suspects && incident.suspects.unselected_jobs.length > 0 && (
          <Fact name="Selection">
            <Unselected jobs={incident.suspects.unselected_jobs} />
          </Fact>
        )}
        {incident.what_changed && (
          <Fact name="Changed">
            <ContrastLine contrast={incident.what_changed} />
          </Fact>
        )}
        {settings.length > 0 && <Fact name="Only with">{settings.join(", ")}</Fact>}
        <Progress incident={incident} />
        {covers && <CoverFact jobs={failing} covers={covers} />}
        {!fixed && example?.diagnosis.advice && (
          <Fact name="Next">
            <Sentence text={example.diagnosis.advice} />
          </Fact>
        )}
      </dl>
      {example && <NextSteps {...{ incident, pipeline, elsewhere, example, covers }} />}
    </article>
  );
}
