// What came with a failure or a change: its commits, and the differences from the last good run.

import { href } from "../address";
import { useAnswer } from "../data/answer";
import type {
  Commits,
  Contrast,
  Culprit,
  Milestone,
  PipelineSummary,
  SuspectCommit,
  Suspects,
} from "../data/documents";
import { counted, range } from "../words";
import { useFew } from "./layout";
import { Commit, Link } from "./links";

export function CulpritLine({ culprit }: { culprit: Culprit }) {
  const { candidate, subject, author, bisection } = culprit;
  return (
    <>
      {author ? (
        <>
          <Commit hash={candidate} /> <strong>{subject}</strong> <span class="muted">by {author},</span>
        </>
      ) : (
        <code>{`${subject}=${candidate}`}</code>
      )}{" "}
      <Link to={href(["bisections", bisection])}>bisected</Link>
    </>
  );
}

function WhatItChanged({ of: { relevance, code, more_code } }: { of: SuspectCommit }) {
  if (relevance === "unrelated") return <span class="muted"> changed nothing that ran</span>;
  if (code.length === 0) return null;
  return (
    <span class={relevance === "ran" ? undefined : "muted"}>
      {" "}
      changed <code>{code.join(", ")}</code>
      {more_code > 0 && ` and ${more_code} more`}
      {relevance === "unknown" && ", which may matter"}
    </span>
  );
}

// An address has a limited length, and a few jobs show what the rest ran.
const MOST_JOBS = 20;

interface SuspectsProps {
  from: Milestone;
  to: Milestone;
  /** The commits that changed code which these ran come first. */
  jobs?: string[];
  /** A report has them already. */
  known?: Suspects | null;
}

export function SuspectCommits({ from, to, jobs = [], known }: SuspectsProps) {
  const differ = from.commit !== to.commit;
  const later = useAnswer<PipelineSummary>(differ ? null : ["pipelines", to.pipeline, "summary"]).value;
  const asked = useAnswer<Commits>(differ && !known ? ["pipelines", to.pipeline, "commits"] : null, {
    since: from.pipeline,
    job: jobs.slice(0, MOST_JOBS),
  });
  const log = known ?? asked.value;
  const [shown, more] = useFew(log?.commits ?? [], 3);
  if (later?.dirty) return <>Changes that were not committed.</>;
  if (!differ) return <>No new commit{later && ", so look to the cluster, the data or chance"}.</>;
  const unlisted = (log?.total ?? 0) - (log?.commits.length ?? 0);
  if (shown.length === 0) return <code>{range(from, to)}</code>;
  return (
    <ul class="commits">
      {shown.map((one) => (
        <li key={one.commit}>
          <Commit hash={one.commit} /> {one.relevance === "ran" ? <strong>{one.subject}</strong> : one.subject}{" "}
          <span class="muted">by {one.author}</span>
          <WhatItChanged of={one} />
        </li>
      ))}
      {more && <li>{more}</li>}
      {!more && unlisted > 0 && (
        <li>
          and {counted(unlisted, "older commit")} in <code>{range(from, to)}</code>
        </li>
      )}
    </ul>
  );
}

export function Unselected({ jobs }: { jobs: string[] }) {
  const [shown, more] = useFew(jobs, 3);
  return (
    <>
      A pull request of these commits would not have run {shown.join(", ")}
      {more && <> {more}</>}. If one of them is the cause, the choice of jobs has a blind spot.
    </>
  );
}

function differenceText({ name, before, after }: Contrast["differences"][number]): string {
  if (before === null) return `${name} ${after} is new`;
  if (after === null) return `${name} ${before} is gone`;
  // A long command is cut down to the words that differ, and the shared word before them.
  const [old, now] = [before.split(" "), after.split(" ")];
  const alike = old.findIndex((word, index) => word !== now[index]);
  const from = (alike < 0 ? old.length : alike) - 1;
  const end = (words: string[]) => (from > 1 ? `… ${words.slice(from).join(" ")}` : words.join(" "));
  return `${name} ${end(old)} → ${end(now)}`;
}

/** On a real cluster the hosts differ nearly every night, so they are named only if nothing else differs. */
export function ContrastLine({ contrast }: { contrast: Contrast }) {
  const others = contrast.differences.filter(({ area }) => area !== "hosts");
  const named = others.length === 0 && contrast.same_commit ? contrast.differences : others;
  const [shown, more] = useFew(named.map(differenceText), 4);
  const rest = [
    contrast.same_commit ? "no new commit" : contrast.new_commit ? "new commits" : "uncommitted changes",
    contrast.recipe_changed ? "the recipe was edited" : "no change to this recipe",
    ...(named.length > 0 ? [] : [contrast.packages_known ? "the same environment" : "its packages were not recorded"]),
  ];
  return (
    <>
      {[...rest, ...shown].join("; ")} {more}
    </>
  );
}
