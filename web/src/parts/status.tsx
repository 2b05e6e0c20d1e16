import type { Job, JobsAlike } from "../data/documents";
import { spaced, whole } from "../words";

// The marks are drawn, since fonts differ in which symbols they have.
const shapes = {
  good: "M4.6 8.3l2.3 2.3 4.5-4.9",
  bad: "M5.4 5.4l5.2 5.2m0-5.2l-5.2 5.2",
  warning: "M8 4.3v4.4m0 2.8v.1",
  busy: "M8 4.3V8l2.6 1.6",
  idle: "M5 8h6",
};
export type Tone = keyof typeof shapes;

const toned: [Tone, string[]][] = [
  ["good", ["passed", "fixed", "improved", "found", "good", "healthy"]],
  ["bad", ["failed", "lost", "new", "broken", "regressed", "bad", "unhealthy", "error"]],
  ["warning", ["blocked", "ongoing", "active", "silent", "excluded", "warning"]],
  ["warning", ["ambiguous", "inconclusive", "over_budget", "fails_differently", "still_failing"]],
  ["busy", ["running"]],
];
export const toneOf = (status: string): Tone => toned.find(([, words]) => words.includes(status))?.[0] ?? "idle";

export function Mark({ tone }: { tone: Tone }) {
  return (
    <svg class={`mark ${tone}`} viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="8" />
      <path d={shapes[tone]} />
    </svg>
  );
}

export function Status({ of, tone = toneOf(of) }: { of: string; tone?: Tone }) {
  return (
    <span class={`status ${tone}`}>
      <Mark tone={tone} />
      {spaced(of)}
    </span>
  );
}

/** A job, or several that ended alike. */
type Ended = Pick<Job, "status" | "excused">;

const excuses = { allowed: "allowed", quarantined: "in quarantine" };

export const endingName = ({ status, excused }: Ended): string =>
  excused ? `${status} (${excuses[excused]})` : status;
const endingTone = ({ status, excused }: Ended): Tone => (excused ? "warning" : toneOf(status));

export function Ending({ of }: { of: Ended }) {
  return <Status of={endingName(of)} tone={endingTone(of)} />;
}

export function JobStatus({ job }: { job: Job }) {
  return job.passed_on_retry ? <Status of="passed on retry" tone="good" /> : <Ending of={job} />;
}

/** What needs attention comes first. */
export const jobStatuses: Job["status"][] = [
  "failed",
  "blocked",
  "running",
  "queued",
  "passed",
  "cancelled",
  "skipped",
];

export function Tally({ of }: { of: JobsAlike[] }) {
  return (
    <div class="tally">
      <div class="bar" aria-hidden="true">
        {of.map((some) => (
          <span key={endingName(some)} class={endingTone(some)} style={{ flexGrow: some.count }} />
        ))}
      </div>
      {of.map((some) => `${whole(some.count)} ${endingName(some)}`).join(", ") || "No jobs"}
    </div>
  );
}
