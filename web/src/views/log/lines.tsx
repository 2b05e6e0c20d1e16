// Draws a log's window, and keeps the reader's place in it.

import { memo } from "preact/compat";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { amend, amended } from "../../address";
import type { Attempt, LogLine } from "../../data/documents";
import { Ansi } from "../../parts/ansi";
import { place } from "../../place";
import { counted } from "../../words";
import { type Excerpt, type LogWindow, MOST, type Opening, PAGE } from "./window";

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
        href={amended({ attempt, line: line.line })}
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
  /** The line to mark. */
  target?: number | "end";
  isFollowing: boolean;
  search?: string;
}

export function Lines({ log, excerpt, attempt, target, isFollowing, search }: Props) {
  const { lines, earlier, later, opening, leftOut } = excerpt;
  const box = useRef<HTMLElement>(null);
  // A line in view and its height in the box, to which it is put back when lines come and go above it.
  const anchor = useRef<{ of?: Opening; element?: HTMLElement; offset: number; isAtEnd: boolean }>(null);

  function notePlace(): void {
    if (!box.current) return;
    const { scrollTop, scrollHeight, clientHeight, children } = box.current;
    const element = ([...children] as HTMLElement[]).find(
      (child) => child.dataset.line && child.offsetTop >= scrollTop,
    );
    const below = scrollHeight - scrollTop - clientHeight;
    const offset = (element?.offsetTop ?? 0) - scrollTop;
    anchor.current = { of: opening, element, offset, isAtEnd: below <= NEAR_PX };
    if (element) place.get().log = { line: Number(element.dataset.line), offset };
    // New lines would push out those that are being read.
    if (isFollowing && below > NEAR_PX) amend({ follow: "no" });
    if (log.excerpt.get().failure || (isFollowing && lines.length >= MOST - PAGE)) return;
    if (scrollTop < NEAR_PX) void log.extend("earlier");
    if (below < NEAR_PX && !isFollowing) void log.extend("later");
  }

  function showOpening(box: HTMLElement, { line: goal, offset }: Opening): void {
    const nearest = goal !== "end" && lines.find(({ line }) => line >= goal);
    const element = nearest && box.querySelector<HTMLElement>(`[data-line="${nearest.line}"]`);
    box.scrollTop = element ? element.offsetTop - (offset ?? box.clientHeight / 3) : box.scrollHeight;
    // On a phone the box starts far down the page.
    if (offset === undefined) box.scrollIntoView({ block: "nearest" });
  }

  // biome-ignore lint/correctness/useExhaustiveDependencies: it must run whenever lines arrive.
  useLayoutEffect(() => {
    if (!box.current || !opening) return;
    const { current: before } = anchor;
    if (before?.of !== opening) showOpening(box.current, opening);
    else if (isFollowing && before.isAtEnd) box.current.scrollTop = box.current.scrollHeight;
    else if (before.element?.isConnected) box.current.scrollTop = before.element.offsetTop - before.offset;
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
  const gap = (before: number | "end") => {
    const count = leftOut?.get(before);
    const whose = log.source.filter.rank === undefined ? "" : " of any rank";
    return count && <p key={`gap ${before}`}>{`${counted(count, "line")}${whose} left out`}</p>;
  };
  const rows = lines.flatMap((line) => [
    gap(line.line),
    <Line
      key={line.line}
      line={line}
      attempt={attempt.number}
      role={roles.get(line.line)}
      isTarget={line.line === target}
      search={search}
    />,
  ]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section ref={box} class="card log" aria-label="Log" tabIndex={0} onScroll={notePlace}>
      {earlier !== null && more("earlier")}
      {rows.filter(Boolean)}
      {gap("end")}
      {later !== null && more("later")}
    </section>
  );
}
