// Reads a log from the service.

import { useEffect } from "preact/hooks";
import { type Parts, pathOf } from "../../address";
import { ask } from "../../data/client";
import type { LogLine, LogPage } from "../../data/documents";

const POLL_MS = 2000;

export interface Source {
  parts: Parts;
  filter: { attempt: number; rank?: number; search?: string };
}

export interface Stretch {
  lines: LogLine[];
  /** Where reading would go on in the same direction, or null at an end. */
  next: number | null;
  total: number;
}

export type Range = { from: number } | { before: number };

/** A line's number that no log reaches. */
export const PAST_THE_END = 1e15;

/** The service scans a limited number of bytes for one request, so a rare rank or phrase takes several requests. */
export async function readLines(
  { parts, filter }: Source,
  range: Range & { limit: number },
  signal: AbortSignal,
  onProgress?: (line: number) => void,
): Promise<Stretch> {
  for (let cursor: number | null = null; ; ) {
    const page: LogPage = await ask("GET", pathOf(parts, { ...filter, ...range, cursor }), { signal });
    cursor = Number(page.next_cursor ?? 0) || null;
    if (page.lines.length > 0 || !cursor) return { lines: page.lines, next: cursor, total: page.total_lines };
    onProgress?.(cursor);
  }
}

/** Has `reader` catch up now, again and again while the attempt runs, and once more when it has ended. */
export function useCatchingUp(reader: { catchUp(signal: AbortSignal): Promise<void> } | null, isLive: boolean): void {
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const turn = async () => {
      if (!isLive || !document.hidden) await reader?.catchUp(stop.signal);
      if (reader && isLive && !stop.signal.aborted) timer = window.setTimeout(turn, POLL_MS);
    };
    void turn();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [reader, isLive]);
}
