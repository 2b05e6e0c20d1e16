// Draws a log's window, and keeps the reader's place in it.

import { memo } from "preact/compat";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { amend, amended } from "../../address";
import type { Attempt, LogLine } from "../../data/documents";
import { Ansi } from "../../parts/ansi";
import { counted } from "../../words";
import { type Excerpt, type LogWindow, MOST, PAGE } from "./window";

const NEAR_PX = 400;
const LONGEST = 2000;

interface LineProps {
  line: LogLine;
  attempt: number;
  role?: string;
  isTarget: boolean;
  search?: string;
}

const Line = memo(({ line, attempt, role, isTarget, search }: LineProps) => {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && line.text.length > LONGEST;
  const kinds = [line.note && "note", role?.replace(" ", "-"), isTarget && "target"];
  return (
    <div class={["line", ...kinds].filter(Boolean).join(" ")} data-line={line.line}>
      <a
        href={amended({ attempt, line: line.line, search: null })}
        title={new Date(line.time).toLocaleString("en-GB")}
        aria-current={isTarget && "location"}
      >
        {line.line}
      </a>
      <span class="source" title={line.rank === null ? `node ${line.node}` : `rank ${line.rank}`}>
        {line.note ? "meshci" : line.rank === null ? `n${line.node}` : `r${line.rank}`}
      </span>
      <samp>
        <Ansi text={isCut ? line.text.slice(0, LONGEST) : line.text} sought={search} />
        {isCut && (
          <button type="button" class="plain" onClick={() => setWhole(true)}>
            … {counted(line.text.length - LONGEST, "more character")}
          </button>
        )}
        {role && <span class="tag">{role}</span>}
      </samp>
    </div>
  );
});

interface Props {
  log: LogWindow;
  excerpt: Excerpt;
  attempt: Attempt;
  target: number | "end";
  isFollowing: boolean;
  search?: string;
  /** Whether lines are missing that no filter has taken out. */
  hasGaps: boolean;
}

export function Lines({
  log,
  excerpt: { lines, earlier, later },
  attempt,
  target,
  isFollowing,
  search,
  hasGaps,
}: Props) {
  const box = useRef<HTMLElement>(null);
  // A line in view and its height in the box, to which it is put back when lines come and go above it.
  const anchor = useRef<{ of: LogWindow; element?: HTMLElement; offset: number; isAtEnd: boolean }>(null);

  function notePlace(): void {
    if (!box.current) return;
    const { scrollTop, scrollHeight, clientHeight, children } = box.current;
    const element = ([...children] as HTMLElement[]).find(
      (child) => child.dataset.line && child.offsetTop >= scrollTop,
    );
    const below = scrollHeight - scrollTop - clientHeight;
    anchor.current = { of: log, element, offset: (element?.offsetTop ?? 0) - scrollTop, isAtEnd: below <= NEAR_PX };
    // New lines would push out those that are being read.
    if (isFollowing && below > NEAR_PX) amend({ follow: "no" });
    if (log.excerpt.get().failure || (isFollowing && lines.length >= MOST - PAGE)) return;
    if (scrollTop < NEAR_PX) void log.extend("earlier");
    if (below < NEAR_PX && !isFollowing) void log.extend("later");
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: it must run whenever lines arrive.
  useLayoutEffect(() => {
    if (!box.current) return;
    const { current: place } = anchor;
    const isNew = place?.of !== log;
    const goal = isNew && target !== "end" && lines.find(({ line }) => line >= target);
    const element = goal && box.current.querySelector<HTMLElement>(`[data-line="${goal.line}"]`);
    if (element) box.current.scrollTop = element.offsetTop - box.current.clientHeight / 2;
    else if (isNew || (isFollowing && place.isAtEnd)) box.current.scrollTop = box.current.scrollHeight;
    else if (place.element?.isConnected) box.current.scrollTop = place.element.offsetTop - place.offset;
    notePlace();
  }, [lines]);

  const roles = useMemo(() => {
    const named = (role: string, some: { line: number }[] = []) => some.map(({ line }) => [line, role] as const);
    return new Map([
      ...named("set aside", attempt.diagnosis?.set_aside),
      ...named("evidence", attempt.diagnosis?.evidence),
    ]);
  }, [attempt.diagnosis]);
  const more = (side: "earlier" | "later") => (
    <button key={side} type="button" class="plain" onClick={() => log.extend(side)}>
      Show {side} lines
    </button>
  );
  const rows = lines.flatMap((line, index) => {
    const missing = hasGaps ? line.line - (lines[index - 1]?.line ?? 0) - 1 : 0;
    const row = (
      <Line
        key={line.line}
        line={line}
        attempt={attempt.number}
        role={roles.get(line.line)}
        isTarget={line.line === target && !search}
        search={search}
      />
    );
    return missing > 0 ? [<p key={-line.line}>{counted(missing, "line")} left out</p>, row] : [row];
  });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section ref={box} class="card log" aria-label="Log" tabIndex={0} onScroll={notePlace}>
      {earlier !== null && more("earlier")}
      {rows}
      {later !== null && more("later")}
    </section>
  );
}
