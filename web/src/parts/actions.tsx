// All that the dashboard can have the service do.

import { go, type Parts, pathOf } from "../address";
import { useAnswer } from "../data/answer";
import { ask } from "../data/client";
import type { Bisection, Milestone, PipelineSummary, Project, Quarantine } from "../data/documents";
import { lineOf } from "../data/lines";
import { range } from "../words";
import { Action } from "./action";
import { Field } from "./layout";

const post = (parts: Parts, body: object = {}) => ask<{ id: number }>("POST", pathOf(parts), { body });
export const useSummary = (pipeline: number) => useAnswer<PipelineSummary>(["pipelines", pipeline, "summary"]).value;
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
  /** The bad end is then the older one. */
  findsFix?: boolean;
}

export function Bisect({ pipeline, job, good, bad, metric, findsFix }: BisectProps) {
  const like = useSummary(pipeline);
  if (!like || !good.commit || !bad.commit || good.commit === bad.commit) return null;
  const goal = { ...lineOf(like), cluster: like.chosen_cluster, job, good: good.commit, bad: bad.commit, metric };
  return (
    <Action
      label={findsFix ? "Bisect for the fix" : "Bisect"}
      confirm="Bisect"
      question={`Bisect ${job}?`}
      run={(fields) => post(["bisections"], { ...goal, ...fields }).then(showIn("bisections"))}
    >
      <p>
        It runs at the commits in <code>{findsFix ? range(bad, good) : range(good, bad)}</code> until the one that{" "}
        {metric ? `moved ${metric}` : findsFix ? "fixed it" : "broke it"} is found.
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
