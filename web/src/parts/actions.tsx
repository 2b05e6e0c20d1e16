// All that the dashboard can have the service do.

import { go, href, type Parts, pathOf } from "../address";
import { useAnswer } from "../data/answer";
import { ask, saved } from "../data/client";
import type {
  Bisection,
  JobDetail,
  Milestone,
  PipelineSummary,
  Project,
  Quarantine,
  QuarantinePage,
} from "../data/documents";
import { lineOf } from "../data/lines";
import { range } from "../words";
import { Action } from "./action";
import { useIssue } from "./issue";
import { Field } from "./layout";

const post = (parts: Parts, body: object = {}) => ask<{ id: number }>("POST", pathOf(parts), { body });
const useSummary = (pipeline: number) => useAnswer<PipelineSummary>(["pipelines", pipeline, "summary"]).value;
const showIn = (view: string) => (made: { id: number }) => go([view, made.id]);

export function Start({ project }: { project: Project }) {
  const run = (fields: object) => post(["pipelines"], { project: project.name, ...fields }).then(showIn("pipelines"));
  return (
    <Action label="Start a pipeline" question={`Start a pipeline of ${project.name}?`} confirm="Start" run={run}>
      <label>
        <span>Scope</span>
        <select name="scope">
          {project.scopes.map((scope) => (
            <option key={scope} selected={scope === "nightly"}>
              {scope}
            </option>
          ))}
        </select>
      </label>
      <Field label="Branch, tag or commit" name="ref" placeholder="the project's branch" />
      <Field label="Only these jobs" name="jobs" placeholder="names or patterns, such as moe_ep8, llama*" />
    </Action>
  );
}

export function Cancel({ pipeline, bisection }: { pipeline: number; bisection: number | null }) {
  return (
    <Action
      label="Cancel"
      question={`Cancel pipeline ${pipeline}?`}
      confirm="Stop its jobs"
      run={() => post(["pipelines", pipeline, "cancel"])}
    >
      <p>Running jobs are stopped, and queued ones never start. Results and logs are kept.</p>
      {bisection && <p>This stops bisection {bisection} too. What it has found is kept, and it can be resumed.</p>}
    </Action>
  );
}

/** With no `jobs`, it retries all that did not pass. The pipeline must have ended, and have run on a commit. */
export function Retry({ pipeline, jobs }: { pipeline: number; jobs?: string[] }) {
  const known = useSummary(pipeline);
  if (!known?.ended_at || known.dirty || known.bisection) return null;
  const what = !jobs ? "the jobs that did not pass" : jobs.length === 1 ? jobs[0] : `${jobs.length} jobs`;
  const run = () => post(["pipelines", pipeline, "retry"], { jobs }).then(showIn("pipelines"));
  return (
    <Action label="Retry" question={`Retry ${what}?`} run={run}>
      <p>This starts a new pipeline at the same commit.</p>
    </Action>
  );
}

/** Left empty, it is the incident's issue. */
function TrackerField({ pipeline, signature }: { pipeline: number; signature?: string }) {
  const issue = useIssue(pipeline, signature);
  return <Field label="Link to where the fix is tracked" name="link" placeholder={issue?.url} required={!issue} />;
}

export function PutInQuarantine({ pipeline, job }: { pipeline: number; job: string }) {
  const failed = useAnswer<JobDetail>(saved ? null : ["pipelines", pipeline, "jobs", job]).value;
  const project = useSummary(pipeline)?.project;
  const active = useAnswer<QuarantinePage>(project && !saved ? ["quarantines"] : null, {
    project,
    limit: 1000,
  }).value;
  if (!failed || !active) return null;
  const { owner, diagnosis } = failed;
  if (active.quarantines.some((one) => one.job === job && one.signature === diagnosis?.signature))
    return <a href={href(["quarantine"])}>In quarantine from its next run</a>;
  const run = (fields: object) =>
    post(["pipelines", pipeline, "jobs", job, "quarantine"], fields).then(() => go(["quarantine"]));
  return (
    <Action label="Quarantine" question={`Put ${job} in quarantine?`} run={run}>
      <p>From its next run, this failure turns no pipeline red. Any other failure of the job still does.</p>
      <Field label="Reason" name="reason" required />
      <TrackerField pipeline={pipeline} signature={diagnosis?.signature} />
      <Field label="Owner" name="owner" placeholder={owner} required={!owner} />
      <Field label="Days" name="days" type="number" min="1" max="3650" defaultValue="14" />
    </Action>
  );
}

export function Lift({ quarantine: { id, job } }: { quarantine: Quarantine }) {
  return (
    <Action
      label="Lift"
      question={`Lift the quarantine of ${job}?`}
      run={() => ask("DELETE", pathOf(["quarantines", id]))}
    >
      <p>If it fails this way again, its pipeline is red.</p>
    </Action>
  );
}

function Budget({ least = 0.001, usual, advised }: { least?: number; usual?: string; advised?: number }) {
  return (
    <Field
      label="Budget in GPU-hours"
      name="gpu_hours"
      type="number"
      min={least}
      step="any"
      placeholder={usual}
      defaultValue={advised?.toString()}
      required={!usual}
    />
  );
}

interface BisectProps {
  /** The pipeline whose project, scope, branch and cluster it takes. */
  pipeline: number;
  job: string;
  good: Milestone;
  bad: Milestone;
  metric?: string;
}

export function Bisect({ pipeline, job, good, bad, metric }: BisectProps) {
  const like = useSummary(pipeline);
  if (!like || !good.commit || !bad.commit || good.commit === bad.commit) return null;
  const goal = { ...lineOf(like), cluster: like.chosen_cluster, job, good: good.commit, bad: bad.commit, metric };
  return (
    <Action
      label="Bisect"
      question={`Bisect ${job}?`}
      run={(fields) => post(["bisections"], { ...goal, ...fields }).then(showIn("bisections"))}
    >
      <p>
        It runs at the commits in <code>{range(good, bad)}</code> until the one that{" "}
        {metric ? `moved ${metric}` : "broke it"} is found.
      </p>
      <Budget usual="no limit" />
    </Action>
  );
}

export function BisectionActions({ bisection: { id, status, served, budget_needed } }: { bisection: Bisection }) {
  if (status === "running" && served) {
    return (
      <Action
        label="Cancel"
        question={`Cancel bisection ${id}?`}
        confirm="Stop it"
        run={() => post(["bisections", id, "cancel"])}
      >
        <p>What it has found is kept, and it can be resumed.</p>
      </Action>
    );
  }
  if (status !== "cancelled" && status !== "over_budget") return null;
  return (
    <Action
      label="Resume"
      question={`Resume bisection ${id}?`}
      run={(fields) => post(["bisections"], { resume: id, ...fields })}
    >
      {budget_needed ? (
        <>
          <p>
            It needs {budget_needed.to_go_on} GPU-hours for its next run, and about {budget_needed.to_finish} to finish.
            Both include what it has used, and count each run at its time limit.
          </p>
          <Budget least={Number(budget_needed.to_go_on)} advised={Number(budget_needed.to_finish)} />
        </>
      ) : (
        <Budget usual="as before" />
      )}
    </Action>
  );
}
