import type { TargetedSubmitEvent } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { address, amend, amended, countIn } from "../../address";
import { useCell } from "../../cell";
import { saved } from "../../data/client";
import type { Attempt, Job } from "../../data/documents";
import { isConnected } from "../../data/news";
import { filledIn } from "../../parts/action";
import { Cause } from "../../parts/causes";
import { keyEvidence } from "../../parts/evidence";
import { Choice } from "../../parts/filters";
import { Empty, Loading, Refusal } from "../../parts/states";
import { counted, whole } from "../../words";
import { Lines } from "./lines";
import { LogWindow } from "./window";

const numbers = (count: number, first: number): string[] =>
  Array.from({ length: count }, (_, index) => String(first + index));

interface ToolsProps {
  job: Job;
  isLive: boolean;
  isFollowing: boolean;
  /** Opens it anew, for a link that may lead to where the address already is. */
  reopen: () => void;
}

function Tools({ job, isLive, isFollowing, reopen }: ToolsProps) {
  const { search = "" } = useCell(address).query;
  const find = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    location.hash = amended({ search: filledIn(event).search, line: null });
  };
  const switchFollowing = () => {
    amend({ follow: isFollowing ? "no" : null, line: null, search: null });
    if (!isFollowing) reopen();
  };
  const attempts = numbers(job.attempts.length - 1, 1);
  return (
    <div class="controls filters">
      {attempts.length > 0 && (
        <Choice
          label="Attempt"
          name="attempt"
          options={attempts}
          none="the last"
          onChoose={(attempt) => amend({ attempt, line: null })}
        />
      )}
      <Choice label="Rank" name="rank" options={numbers(job.nodes * job.gpus_per_node, 0)} />
      {saved ? (
        <span class="muted">This file has the lines around the evidence, and both ends.</span>
      ) : (
        <>
          <form class="controls" onSubmit={find}>
            <input
              key={search}
              name="search"
              type="search"
              aria-label="Text to find"
              placeholder="Text to find"
              defaultValue={search}
            />
            <button type="submit">Search</button>
          </form>
          <a href={amended({ line: 1, search: null })} onClick={reopen}>
            Start
          </a>
          <a href={amended({ line: "end", search: null })} onClick={reopen}>
            End
          </a>
          {isLive && (
            <button type="button" aria-pressed={isFollowing} onClick={switchFollowing}>
              Follow
            </button>
          )}
        </>
      )}
    </div>
  );
}

export function Log({ pipeline, job, attempt }: { pipeline: number; job: Job; attempt: Attempt }) {
  const { query } = useCell(address);
  const { search } = query;
  const [opening, setOpening] = useState(0);
  const reopen = () => setOpening(opening + 1);
  const rank = countIn(query.rank, 0);
  const { number, diagnosis } = attempt;
  const isLive = !attempt.ended_at && !saved;
  const evidence = (diagnosis && keyEvidence(diagnosis)?.line) || undefined;
  const target = search ? 1 : query.line === "end" ? "end" : (countIn(query.line) ?? evidence ?? "end");
  const isFollowing = isLive && target === "end" && query.follow !== "no";

  // biome-ignore lint/correctness/useExhaustiveDependencies: it is opened anew at each target, and on request.
  const log = useMemo(
    () => new LogWindow({ parts: ["pipelines", pipeline, "jobs", job.name, "log"], attempt: number, rank, search }),
    [pipeline, job.name, number, rank, search, target, opening],
  );
  useEffect(() => {
    void log.open(target);
    return () => log.close();
  }, [log, target]);
  const excerpt = useCell(log.excerpt);
  const { lines, total, isOpen, failure, readingAt } = excerpt;
  const canFollow = useCell(isConnected) && isFollowing && isOpen;
  useEffect(() => (canFollow ? log.follow() : undefined), [log, canFollow]);

  const progress = readingAt !== null && readingAt > 1 && search ? `, searched to line ${whole(readingAt)}` : "";
  return (
    <>
      {diagnosis && (
        <p class="cause-line">
          <Cause category={diagnosis.category} /> {diagnosis.summary}{" "}
          {evidence && target !== evidence && (
            <a href={amended({ line: null, search: null, rank: null })}>Go to the evidence</a>
          )}
        </p>
      )}
      <Tools job={job} isLive={isLive} isFollowing={isFollowing} reopen={reopen} />
      {failure && <Refusal failure={failure} />}
      {failure && !isOpen && failure.status !== 410 && (
        <button type="button" onClick={reopen}>
          Try again
        </button>
      )}
      {!isOpen && !failure && <Loading />}
      {isOpen && lines.length === 0 && (
        <Empty title={search ? "No line has that text" : "No output"}>
          {search
            ? "Case does not matter, and there are no patterns."
            : isLive
              ? "Lines appear here as they are printed."
              : "Nothing was printed."}{" "}
          {rank !== undefined && "Try all ranks."}
        </Empty>
      )}
      {lines.length > 0 && (
        <Lines
          log={log}
          excerpt={excerpt}
          target={target}
          isFollowing={isFollowing}
          search={search}
          attempt={attempt}
          hasGaps={saved !== null && rank === undefined}
        />
      )}
      <p class="about">
        {total > 0 && counted(total, "line")}
        {progress}
        {search && lines.length > 0 && ". A line's number shows it among the others."}
      </p>
    </>
  );
}
