// The lines of a log that hold a text. They are counted and found on the service, so there may be any number.

import { pathOf } from "../../address";
import { cell } from "../../cell";
import { ask, type Failure, failureOf } from "../../data/client";
import type { LogCount } from "../../data/documents";
import { PAST_THE_END, readLines, type Source } from "./source";

export interface Tally {
  count: number;
  /** The first line that has not been looked at. */
  next: number;
  /** Whether that was the log's end. */
  isWhole: boolean;
  failure?: Failure;
}

export class Matches {
  readonly tally = cell<Tally>({ count: 0, next: 1, isWhole: false });
  /** The ranges that have matches, each with the count before it. One request can count any part of one. */
  private readonly ranges: { from: number; before: number; earlier: number }[] = [];

  constructor(private readonly source: Source) {}

  /** Counts on to the log's end. */
  async catchUp(signal: AbortSignal): Promise<void> {
    try {
      do {
        const { count, next: from } = this.tally.get();
        const { matches, next_line, has_more } = await this.count({ from }, signal);
        signal.throwIfAborted();
        if (matches > 0) this.ranges.push({ from, before: next_line, earlier: count });
        this.tally.set({ count: count + matches, next: next_line, isWhole: !has_more });
      } while (!this.tally.get().isWhole);
    } catch (error) {
      if (!signal.aborted) this.tally.set({ ...this.tally.get(), failure: failureOf(error) });
    }
  }

  /** Which match that line is, from 1, if it is one and has been counted. */
  async numberOf(line: number, signal: AbortSignal): Promise<number | undefined> {
    const range = this.ranges.find(({ from, before }) => from <= line && line < before);
    if (!range) return;
    const { matches, last_match } = await this.count({ from: range.from, before: line + 1 }, signal);
    return last_match === line ? range.earlier + matches : undefined;
  }

  /** The nearest match on that side of a line. With none there, or no line, it is the first from the other end. */
  async beside(line: number | undefined, side: "earlier" | "later", signal: AbortSignal): Promise<number | undefined> {
    const range = side === "later" ? { from: (line ?? 0) + 1 } : { before: line ?? PAST_THE_END };
    const [match] = (await readLines(this.source, { ...range, limit: 1 }, signal)).lines;
    return match || line === undefined ? match?.line : this.beside(undefined, side, signal);
  }

  private count(range: { from: number; before?: number }, signal: AbortSignal): Promise<LogCount> {
    return ask("GET", pathOf([...this.source.parts, "count"], { ...this.source.filter, ...range }), { signal });
  }
}
