// What has become of a failure since: the retries of its jobs, and how each stopped failing.

import type { Recovery, Retry } from "../data/documents";
import { spaced } from "../words";
import { Bisect } from "./actions";
import { Commit, JobLinks, jobHref, Link, When } from "./links";
import { CulpritLine, SuspectCommits } from "./suspects";

function How({ recovery }: { recovery: Recovery }) {
  const { kind, jobs, from, to, fixed_by } = recovery;
  if (kind === "same_commit") {
    return (
      <>
        by no commit: <Commit hash={from.commit} /> both failed and passed
      </>
    );
  }
  if (kind === "infrastructure") return <>by no commit: the fault was the cluster's</>;
  if (kind === "uncommitted") return <>with changes that were not committed</>;
  if (fixed_by) {
    return (
      <>
        by <CulpritLine culprit={fixed_by} />
      </>
    );
  }
  return (
    <>
      by a commit among: <SuspectCommits from={from} to={to} jobs={jobs} />
      <div class="controls">
        <Bisect pipeline={from.pipeline} job={jobs[0] ?? ""} good={to} bad={from} findsFix />
      </div>
    </>
  );
}

export function RecoveryLine({ recovery }: { recovery: Recovery }) {
  const { kind, jobs, scope, from, to } = recovery;
  if (kind === "removed") {
    return (
      <div>
        <JobLinks names={jobs} to={(name) => jobHref(from.pipeline, name)} /> left {scope} on <When at={to} />, without
        passing again
      </div>
    );
  }
  return (
    <div>
      <JobLinks names={jobs} to={(name) => jobHref(to.pipeline, name)} /> passed on <When at={to} />, fixed{" "}
      <How recovery={recovery} />
    </div>
  );
}

const retryWords: Partial<Record<Retry["status"], string>> = {
  queued: "is waiting to run again",
  running: "is running again",
  passed: "passed on a retry",
};

export function RetryLink({ retry: { job, pipeline, status } }: { retry: Retry }) {
  return (
    <Link to={jobHref(pipeline, job)}>
      {retryWords[status] ?? `${status === "failed" ? "failed again" : `was ${spaced(status)}`} on a retry`}, in
      pipeline {pipeline}
    </Link>
  );
}

/** Whether another retry of this job would only repeat one that has passed or is under way. */
export const needsNoRetry = (retry: Retry | null | undefined): boolean => Boolean(retry && retryWords[retry.status]);
