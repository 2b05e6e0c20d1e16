// The part of a log that is on the page. It is never more than a few thousand lines, whatever the log's size.

import { type Parts, pathOf } from "../../address";
import { type Cell, cell } from "../../cell";
import { API, ask, type Failure, failureOf, saved } from "../../data/client";
import type { LogLine, LogPage } from "../../data/documents";

export const PAGE = 200;
export const MOST = 2000;
const GATHER_MS = 100;

export interface Source {
  parts: Parts;
  attempt: number;
  rank?: number;
  search?: string;
}

export interface Excerpt {
  lines: LogLine[];
  total: number;
  /** Where reading would go on in each direction, or null at an end. */
  earlier: number | null;
  later: number | null;
  /** The line that a read has come to, which shows the progress of a search. */
  readingAt: number | null;
  isOpen: boolean;
  failure?: Failure;
}

type Stretch = { lines: LogLine[]; next: number | null };

export class LogWindow {
  readonly excerpt: Cell<Excerpt> = cell<Excerpt>({
    lines: [],
    total: 0,
    earlier: null,
    later: null,
    readingAt: 1,
    isOpen: false,
  });
  private readonly stop = new AbortController();

  constructor(private readonly source: Source) {}

  close(): void {
    this.stop.abort();
  }

  /** Opens the window around a line, or at the end of the log. */
  open(line: number | "end"): Promise<void> {
    return this.reading(async () => {
      if (saved) return this.savedLines();
      const from = line === "end" ? 1e15 : line;
      const none = { lines: [], next: null };
      const [before, after] = await Promise.all([
        from > 1 ? this.read("before", from) : none,
        line === "end" ? none : this.read("from", from),
      ]);
      return { lines: [...before.lines, ...after.lines], earlier: before.next, later: after.next };
    });
  }

  async extend(side: "earlier" | "later"): Promise<void> {
    const { [side]: from, readingAt } = this.excerpt.get();
    if (from === null || readingAt !== null) return;
    await this.reading(async () => {
      const { lines, next } = await this.read(side === "later" ? "from" : "before", from);
      // Lines that were followed meanwhile may have moved that end.
      return this.excerpt.get()[side] === from ? { ...this.joined(side, lines), [side]: next } : {};
    });
  }

  /** Adds each new line, until the attempt ends or the result is called. The browser resumes a stream that breaks. */
  follow(): () => void {
    const { parts, attempt, rank } = this.source;
    const from = (this.excerpt.get().lines.at(-1)?.line ?? 0) + 1;
    const stream = new EventSource(API + pathOf([...parts, "live"], { attempt, rank, from }));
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
    this.update({ readingAt: 1, failure: undefined });
    try {
      this.update({ ...(await read()), readingAt: null, isOpen: true });
    } catch (error) {
      this.update({ failure: failureOf(error), readingAt: null });
    }
  }

  /** The service scans a limited number of bytes for one request, so a rare rank or phrase takes several requests. */
  private async read(side: "from" | "before", start: number): Promise<Stretch> {
    const { parts, ...filter } = this.source;
    let next = start;
    for (;;) {
      const page = await ask<LogPage>("GET", pathOf(parts, { ...filter, [side]: next, limit: PAGE }), {
        signal: this.stop.signal,
      });
      next = Number(page.next_cursor ?? 0);
      this.update({ total: page.total_lines, readingAt: next || 1 });
      if (page.lines.length > 0 || next === 0) return { lines: page.lines, next: next || null };
    }
  }

  /** Drops lines at the far side, to keep within the limit. */
  private joined(side: "earlier" | "later", more: LogLine[]): Partial<Excerpt> {
    const all = side === "later" ? [...this.excerpt.get().lines, ...more] : [...more, ...this.excerpt.get().lines];
    if (all.length <= MOST) return { lines: all };
    return side === "later"
      ? { lines: all.slice(-MOST), earlier: all.at(-MOST)?.line }
      : { lines: all.slice(0, MOST), later: all[MOST]?.line };
  }

  private async savedLines(): Promise<Partial<Excerpt>> {
    const { lines, total_lines } = await ask<LogPage>(
      "GET",
      pathOf(this.source.parts, { attempt: this.source.attempt }),
    );
    const { rank } = this.source;
    return { lines: lines.filter((line) => rank === undefined || (line.rank ?? rank) === rank), total: total_lines };
  }
}
