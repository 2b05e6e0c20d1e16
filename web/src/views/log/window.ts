// The part of a log that is on the page. It is never more than a few thousand lines, whatever the log's size.

import { pathOf } from "../../address";
import { type Cell, cell } from "../../cell";
import { API, ask, type Failure, failureOf, saved } from "../../data/client";
import type { LogLine, LogPage } from "../../data/documents";
import { PAST_THE_END, type Range, readLines, type Source, type Stretch } from "./source";

export const PAGE = 200;
export const MOST = 2000;
const GATHER_MS = 100;

/** Where to open the window. With no `offset` from the top of the box, the line goes near its middle. */
export interface Opening {
  line: number | "end";
  offset?: number;
}

export interface Excerpt {
  lines: LogLine[];
  total: number;
  /** Where reading would go on in each direction, or null at an end. */
  earlier: number | null;
  later: number | null;
  /** The line that a read has come to, which shows the progress of a search. */
  readingAt: number | null;
  /** What these lines were opened for. They stay until those of the next opening have come. */
  opening?: Opening;
  /** The opening's line, if the log had it and the filter or a saved report does not. */
  missed?: number;
  /** How many lines a saved report lacks before each line, and before the end. */
  leftOut?: Map<number | "end", number>;
  failure?: Failure;
}

export class LogWindow {
  readonly excerpt: Cell<Excerpt> = cell<Excerpt>({ lines: [], total: 0, earlier: null, later: null, readingAt: 1 });
  private stop = new AbortController();
  /** Up to this line, `catchUp` has found nothing that the window lacks. */
  private checked = 0;

  constructor(
    readonly source: Source,
    private readonly ranksPerNode: number,
  ) {}

  /** Opens the window around a line, or at the end of the log. The result ends all reading for that opening. */
  open(opening: Opening): () => void {
    const stop = new AbortController();
    this.stop = stop;
    void this.reading(async () => {
      const { line } = opening;
      const found = await (saved ? this.savedLines() : this.linesAround(line));
      const isMissed = line !== "end" && line <= found.total && !found.lines.some((one) => one.line === line);
      return { ...found, opening, missed: isMissed ? line : undefined };
    });
    return () => stop.abort();
  }

  async extend(side: "earlier" | "later"): Promise<void> {
    const { [side]: from, readingAt } = this.excerpt.get();
    if (from === null || readingAt !== null) return;
    await this.reading(async () => {
      const { lines, next, total } = await this.read(side === "later" ? { from } : { before: from });
      // Lines that were followed meanwhile may have moved that end.
      return this.excerpt.get()[side] === from ? { ...this.joined(side, lines), [side]: next, total } : {};
    });
  }

  /** Looks whether the log has grown past the window. New lines are only offered, so that none that is being read goes. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const from = Math.max(this.checked, this.excerpt.get().lines.at(-1)?.line ?? 0) + 1;
    // The banner tells of a lost connection, and the next turn tries again.
    const found = await readLines(this.source, { from, limit: 1 }, signal).catch(() => null);
    if (!found || signal.aborted) return;
    const [next] = found.lines;
    if (!next) this.checked = found.total;
    const { lines } = this.excerpt.get();
    this.update({ total: found.total, ...(next && { lines: [...lines], later: next.line }) });
    if (lines.length === 0) await this.extend("later");
  }

  /** Adds each new line, until the attempt ends or the result is called. The browser resumes a stream that breaks. */
  follow(): () => void {
    const { parts, filter } = this.source;
    const from = (this.excerpt.get().lines.at(-1)?.line ?? 0) + 1;
    const stream = new EventSource(API + pathOf([...parts, "live"], { ...filter, from }));
    const gathered: LogLine[] = [];
    const show = () => {
      const last = gathered.at(-1)?.line;
      if (last)
        this.update({
          ...this.joined("later", gathered.splice(0)),
          later: null,
          total: Math.max(last, this.excerpt.get().total),
        });
    };
    let isOver = false;
    const timer = setInterval(show, GATHER_MS);
    const end = (isWhole: boolean) => {
      if (isOver) return;
      isOver = true;
      stream.close();
      clearInterval(timer);
      show();
      const { lines } = this.excerpt.get();
      // The stream may have been behind, so what it has left can still be read.
      if (!isWhole) this.update({ lines: [...lines], later: (lines.at(-1)?.line ?? 0) + 1 });
    };
    stream.addEventListener("line", (event) => gathered.push(JSON.parse(event.data)));
    stream.addEventListener("end", () => end(true));
    return () => end(false);
  }

  private update(changes: Partial<Excerpt>): void {
    if (!this.stop.signal.aborted) this.excerpt.set({ ...this.excerpt.get(), ...changes });
  }

  private async reading(read: () => Promise<Partial<Excerpt>>): Promise<void> {
    const { signal } = this.stop;
    this.update({ readingAt: 1, failure: undefined });
    const changes = await read().catch((error) => ({ failure: failureOf(error) }));
    if (!signal.aborted) this.update({ ...changes, readingAt: null });
  }

  private read(range: Range): Promise<Stretch> {
    return readLines(this.source, { ...range, limit: PAGE }, this.stop.signal, (readingAt) =>
      this.update({ readingAt }),
    );
  }

  private async linesAround(line: number | "end") {
    const from = line === "end" ? PAST_THE_END : line;
    const none = { lines: [], next: null, total: 0 };
    const [before, after] = await Promise.all([
      from > 1 ? this.read({ before: from }) : none,
      line === "end" ? none : this.read({ from }),
    ]);
    const total = Math.max(before.total, after.total);
    return { lines: [...before.lines, ...after.lines], earlier: before.next, later: after.next, total };
  }

  /** Drops lines at the far side, to keep within the limit. */
  private joined(side: "earlier" | "later", more: LogLine[]): Partial<Excerpt> {
    const all = side === "later" ? [...this.excerpt.get().lines, ...more] : [...more, ...this.excerpt.get().lines];
    if (all.length <= MOST) return { lines: all };
    return side === "later"
      ? { lines: all.slice(-MOST), earlier: all.at(-MOST)?.line }
      : { lines: all.slice(0, MOST), later: all[MOST]?.line };
  }

  private async savedLines() {
    const { attempt, rank } = this.source.filter;
    const page = await ask<LogPage>("GET", pathOf(this.source.parts, { attempt }));
    // As on the service, a rank has its own lines, and those of its node that could be any rank's.
    const isWanted = (line: LogLine) =>
      rank === undefined ||
      (line.rank === null ? line.node === Math.floor(rank / this.ranksPerNode) : line.rank === rank);
    const leftOut = new Map<number | "end", number>();
    let lackedBefore = 0;
    const noteGap = (before: number | "end", lacked: number) => {
      if (lacked > lackedBefore) leftOut.set(before, lacked - lackedBefore);
      lackedBefore = lacked;
    };
    for (const [index, line] of page.lines.entries()) if (isWanted(line)) noteGap(line.line, line.line - 1 - index);
    noteGap("end", page.total_lines - page.lines.length);
    return { lines: page.lines.filter(isWanted), total: page.total_lines, leftOut };
  }
}
