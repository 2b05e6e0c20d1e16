import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, amend, amended, countIn } from "../../address";
import { useCell } from "../../cell";
import { saved } from "../../data/client";
import type { Attempt, Job } from "../../data/documents";
import { isConnected } from "../../data/news";
import { Cause } from "../../parts/causes";
import { keyEvidence } from "../../parts/evidence";
import { Choice } from "../../parts/filters";
import { Empty, Loading, Refusal, WrongQuery } from "../../parts/states";
import { place } from "../../place";
import { counted, whole } from "../../words";
import { Lines } from "./lines";
import { Search } from "./search";
import { type Source, useCatchingUp } from "./source";
import { type Excerpt, LogWindow, type Opening } from "./window";

const numbers = (count: number, first: number): string[] =>
  Array.from({ length: count }, (_, index) => String(first + index));

interface ToolsProps {
  job: Job;
  source: Source;
  evidence?: number;
  isLive: boolean;
  isFollowing: boolean;
  /** Opens it anew, for a link that may lead to where the address already is. */
  reopen: () => void;
}

function Tools({ job, source, evidence, isLive, isFollowing, reopen }: ToolsProps) {
  const switchFollowing = () => {
    amend({ follow: isFollowing ? "no" : null, line: source.filter.search ? "end" : null });
    if (!isFollowing) reopen();
  };
  return (
    <div class="controls filters">
      {job.attempts.length > 1 && (
        <Choice
          label="Attempt"
          name="attempt"
          options={numbers(job.attempts.length - 1, 1)}
          none="the last"
          onChoose={(attempt) => amend({ attempt, line: null })}
        />
      )}
      <Choice label="Rank" name="rank" options={numbers(job.nodes * job.gpus_per_node, 0)} />
      {!saved && <Search source={source} isLive={isLive} onStep={reopen} />}
      <div class="controls">
        <a href={amended({ line: 1 })} onClick={reopen}>
          Start
        </a>
        <a href={amended({ line: "end" })} onClick={reopen}>
          End
        </a>
        {evidence && (
          <a href={amended({ line: evidence, rank: null })} onClick={reopen}>
            Go to the evidence
          </a>
        )}
        {isLive && (
          <button type="button" aria-pressed={isFollowing} onClick={switchFollowing}>
            Follow
          </button>
        )}
      </div>
      {saved && <span class="muted">This file has the lines around the evidence, and both ends.</span>}
    </div>
  );
}

/** Why the line that the address names is not on the page, if it is not. */
function absenceOf(line: number, { total, missed, leftOut }: Excerpt, rank?: number): string | undefined {
  if (line === 1 || (line <= total && line !== missed)) return; // "Start" leads to line 1, whatever the rank.
  if (line > total)
    return `There is no line ${whole(line)}. The log has ${counted(total, "line")}, and this is its end.`;
  const others = leftOut ? "was left out of this file, or is not" : "is not";
  const reason = rank === undefined ? "was left out of this file" : `${others} one of rank ${rank}'s`;
  return `Line ${whole(line)} ${reason}. These are the lines around it.`;
}

function NoLines({ filter: { search, rank }, isLive }: { filter: Source["filter"]; isLive: boolean }) {
  const advice = isLive ? "Lines appear here as they are printed." : search ? "" : "Nothing was printed.";
  return (
    <Empty title={search ? "No line has that text" : "No output"}>
      {search && "Case does not matter, and there are no patterns."} {advice} {rank !== undefined && "Try all ranks."}
    </Empty>
  );
}

/** Each change of what is asked for is a new opening. The first is where the reader was, if they have come back. */
function useOpening(log: LogWindow, target: Opening["line"], isFollowing: boolean): [Opening, reopen: () => void] {
  const [requests, setRequests] = useState(0);
  const first = useRef({ log, target, place: isFollowing ? undefined : place.get().log });
  const opening = useMemo(() => {
    if (requests > 0 || log !== first.current.log || target !== first.current.target) first.current.place = undefined;
    return first.current.place ?? { line: target };
  }, [log, target, requests]);
  useEffect(() => log.open(opening), [log, opening]);
  return [opening, () => setRequests((count) => count + 1)];
}

interface Props {
  pipeline: number;
  job: Job;
  attempt: Attempt;
}

function Reader({ pipeline, job, attempt, rank }: Props & { rank?: number }) {
  const { query } = useCell(address);
  const { search } = query;
  const { number, diagnosis } = attempt;
  const isLive = !attempt.ended_at && !saved;
  const evidence = (diagnosis && keyEvidence(diagnosis)?.line) || undefined;
  const asked = countIn(query.line);
  const listed = query.line ? undefined : search;
  const target = listed ? 1 : query.line === "end" ? "end" : (asked ?? evidence ?? "end");
  const isFollowing = isLive && target === "end" && query.follow !== "no";

  const parts = useMemo(() => ["pipelines", pipeline, "jobs", job.name, "log"], [pipeline, job.name]);
  const source = useMemo(() => ({ parts, filter: { attempt: number, rank, search } }), [parts, number, rank, search]);
  const log = useMemo(
    () => new LogWindow({ parts, filter: { attempt: number, rank, search: listed } }, job.gpus_per_node),
    [parts, number, rank, listed, job.gpus_per_node],
  );
  const [opening, reopen] = useOpening(log, target, isFollowing);
  const excerpt = useCell(log.excerpt);
  const { lines, total, later, failure, readingAt, leftOut } = excerpt;
  const isOpen = excerpt.opening === opening;
  const canFollow = useCell(isConnected) && isFollowing && isOpen;
  useEffect(() => (canFollow ? log.follow() : undefined), [log, canFollow]);
  const wasLive = useRef(isLive);
  wasLive.current ||= isLive;
  useCatchingUp(wasLive.current && isOpen && !isFollowing && later === null ? log : null, isLive);

  const hasRows = lines.length > 0 || Boolean(leftOut?.size);
  const absence = isOpen && asked && absenceOf(asked, excerpt, rank);
  return (
    <>
      {diagnosis && (
        <p class="cause-line">
          <Cause category={diagnosis.category} /> {diagnosis.summary}
        </p>
      )}
      <Tools job={job} source={source} evidence={evidence} isLive={isLive} isFollowing={isFollowing} reopen={reopen} />
      {absence && (
        <p class="notice warning" role="alert">
          {absence}
        </p>
      )}
      {failure && <Refusal failure={failure} />}
      {failure && !isOpen && failure.status !== 410 && !saved && (
        <button type="button" onClick={reopen}>
          Try again
        </button>
      )}
      {!isOpen && !hasRows && !failure && <Loading />}
      {isOpen && !hasRows && <NoLines filter={log.source.filter} isLive={isLive} />}
      {hasRows && (
        <Lines
          log={log}
          excerpt={excerpt}
          target={listed ? undefined : target}
          isFollowing={isFollowing && isOpen}
          search={search}
          attempt={attempt}
        />
      )}
      <p class="about">
        {total > 0 && counted(total, "line")}
        {listed && readingAt !== null && readingAt > 1 && `, searched to line ${whole(readingAt)}`}
        {listed && lines.length > 0 && ". A line's number shows it among the others."}
      </p>
    </>
  );
}

export function Log(props: Props) {
  const rank = countIn(useCell(address).query.rank, 0);
  const last = props.job.nodes * props.job.gpus_per_node - 1;
  if (rank !== undefined && rank > last)
    return <WrongQuery name="rank" fault={`There is no rank ${rank}. This job has the ranks 0 to ${last}`} />;
  return <Reader {...props} rank={rank} />;
}
