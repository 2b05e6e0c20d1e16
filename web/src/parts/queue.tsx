// Why jobs wait, and for how long.

import { useAnswer } from "../data/answer";
import { saved } from "../data/client";
import type { Attempt, Job, Queue } from "../data/documents";
import { duration, secondsBetween } from "../words";

/** With no `to`, it lasts until now. */
export interface Wait {
  from: string;
  to: string | null;
}

export const waitOf = ({
  waiting_since,
  started_at,
  ended_at,
}: Pick<Attempt, "waiting_since" | "started_at" | "ended_at">): Wait => ({
  from: waiting_since,
  to: started_at ?? ended_at,
});

/** One before each attempt, and one more while the job is queued. */
export const waitsOf = ({ attempts, waiting_since }: Job): Wait[] => [
  ...attempts.map(waitOf),
  ...(waiting_since ? [{ from: waiting_since, to: null }] : []),
];

export const waited = ({ from, to }: Wait): string => duration(secondsBetween(from, to));

/** No event tells of a pause, so it asks again and again. */
export function PausedQueue() {
  const queue = useAnswer<Queue>(saved ? null : ["queue"], {}, { pollsWhile: () => true }).value;
  if (!queue?.paused) return null;
  return (
    <p class="notice warning">
      The queue is paused, so no job starts. <code>meshci queue resume</code> opens it.
    </p>
  );
}
