// Puts an incident's jobs in quarantine, and says which of them are in one.

import { go, href, pathOf } from "../address";
import { useAnswer } from "../data/answer";
import { ask, Failure, saved } from "../data/client";
import type { IssueLink, Quarantine, QuarantinePage } from "../data/documents";
import { day } from "../words";
import { Action } from "./action";
import { useSummary } from "./actions";
import { Fact, Field } from "./layout";
import { Link, Outside } from "./links";

/** The quarantines of one failure that hold now. It is undefined until they are known, and in a saved report. */
export function useCovers(pipeline: number, signature: string | undefined): Quarantine[] | undefined {
  const project = useSummary(pipeline)?.project;
  const isAsked = project && signature && !saved;
  const query = { project, signature, limit: 1000 };
  return useAnswer<QuarantinePage>(isAsked ? ["quarantines"] : null, query, { allOf: "quarantines" }).value
    ?.quarantines;
}

/** "until 3 May, for bo: It waits for a wheel" */
export function Terms({ quarantine: { expires_at, owner, reason, link } }: { quarantine: Quarantine }) {
  return (
    <>
      until {day(expires_at)}, for {owner}: {reason} <Outside url={link} />
    </>
  );
}

/** Which of a failure's jobs are covered, with one line for those that are covered on the same terms. */
export function CoverFact({ jobs, covers }: { jobs: string[]; covers: Quarantine[] }) {
  const alike = new Map<string, Quarantine[]>();
  for (const one of covers.filter(({ job }) => jobs.includes(job)).toReversed()) {
    const terms = JSON.stringify([day(one.expires_at), one.owner, one.reason, one.link]);
    if (!alike.get(terms)?.push(one)) alike.set(terms, [one]);
  }
  if (alike.size === 0) return null;
  const uncovered = jobs.filter((name) => !covers.some(({ job }) => job === name));
  return (
    <Fact name="Quarantine">
      {[...alike].map(([terms, some]) => (
        <p key={terms}>
          <Link to={href(["quarantine"])}>Covers</Link> {some.map(({ job }) => job).join(", ")}{" "}
          <Terms quarantine={some[0] as Quarantine} />
        </p>
      ))}
      {uncovered.length > 0 && <strong>Not covered: {uncovered.join(", ")}</strong>}
    </Fact>
  );
}

interface Props {
  pipeline: number;
  signature: string;
  /** All that fail in this way. */
  jobs: string[];
  covers: Quarantine[];
  hasOwner: boolean;
  issue: IssueLink | null;
}

const JOB_FIELD = "job ";

export function PutInQuarantine({ pipeline, signature, jobs, covers, hasOwner, issue }: Props) {
  const coverOf = (name: string) => covers.find(({ job }) => job === name);
  async function run(fields: Record<string, string>): Promise<void> {
    const chosen = jobs.filter((name) => fields[JOB_FIELD + name]);
    if (chosen.length === 0) throw new Failure("no job is chosen", "tick at least one", 0);
    const { reason, link, owner, days } = fields;
    const body = { signature, jobs: chosen, replace: chosen.some(coverOf), reason, link, owner, days };
    await ask("POST", pathOf(["pipelines", pipeline, "quarantine"]), { body });
    go(["quarantine"]);
  }
  return (
    <Action
      label={jobs.every(coverOf) ? "Replace the quarantine" : "Quarantine"}
      question="Put this failure in quarantine?"
      run={run}
    >
      <p>From their next run, this failure of these jobs turns no pipeline red. Any other failure still does.</p>
      <fieldset class="choices">
        <legend>Jobs</legend>
        {jobs.map((name) => {
          const cover = coverOf(name);
          // The key clears the tick of a job that someone else covers while this is open.
          return (
            <label key={`${name} ${cover?.id}`}>
              <input type="checkbox" name={JOB_FIELD + name} defaultChecked={!cover} />
              {name}
              {cover && (
                <span>
                  in place of {cover.owner}'s: {cover.reason}
                </span>
              )}
            </label>
          );
        })}
      </fieldset>
      <Field label="Reason" name="reason" required />
      <Field label="Link to where the fix is tracked" name="link" placeholder={issue?.url} required={!issue} />
      <Field label="Owner" name="owner" placeholder={hasOwner ? "each job's own" : ""} required={!hasOwner} />
      <Field label="Days" name="days" type="number" min="1" max="3650" defaultValue="14" />
    </Action>
  );
}
