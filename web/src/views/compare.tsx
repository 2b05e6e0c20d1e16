import { address, go, type Query } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { BranchList, Diff, JobDiff, JobSide, Night, Nights } from "../data/documents";
import { useAskedLine } from "../data/lines";
import { filledIn } from "../parts/action";
import { Cause } from "../parts/causes";
import { Copy, Field, Head, Section, Table } from "../parts/layout";
import { Commit, jobHref, PipelineLink } from "../parts/links";
import { Empty, Sentence, Shown } from "../parts/states";
import { endingName, Status } from "../parts/status";
import { ContrastLine } from "../parts/suspects";
import { capital, counted, day, distinct, metricName, moment, move, short } from "../words";

const outcomes = [
  "broken",
  "regressed",
  "fails_differently",
  "still_failing",
  "fixed",
  "improved",
  "not_compared",
  "within_noise",
  "same",
];
const headline = ["last_loss", "grad_norm", "peak_mem_gib", "peak_allocated_gib", "tps", "step_time_s"];

/** The numbers of a run that stopped early say nothing. */
function movedMetrics(before: JobSide | null, after: JobSide | null): string[] {
  if (![before, after].every((side) => side?.status === "passed" || side?.cause === "regression")) return [];
  return headline.filter(
    (metric) => Math.abs(Number(after?.metrics[metric]) / Number(before?.metrics[metric]) - 1) >= 0.01,
  );
}

/** A regressed job's own summary has other figures, since it is against its golden curve or its baseline. */
function sentencesOf(outcome: string, after: JobSide | null, findings: JobDiff["findings"]): string[] {
  return distinct([outcome === "regressed" ? "" : (after?.summary ?? ""), ...findings.map(({ message }) => message)]);
}

function Side({ side, href }: { side: JobSide | null; href: string }) {
  if (!side) return <span class="muted">no such job</span>;
  return (
    <>
      <a href={href}>{endingName(side)}</a> {side.cause && side.status === "failed" && <Cause category={side.cause} />}
    </>
  );
}

function Jobs({ jobs, diff }: { jobs: JobDiff[]; diff: Diff }) {
  return (
    <Table heads={["Job", "Outcome", "Before", "After", "Details"]}>
      {jobs.map(({ name, outcome, before, after, findings, what_changed }) => (
        <tr key={name}>
          <th scope="row">{name}</th>
          <td>
            <Status of={outcome} tone={after?.excused ? "warning" : undefined} />
          </td>
          <td data-label="before">
            <Side side={before} href={jobHref(diff.before.pipeline, name)} />
          </td>
          <td data-label="after">
            <Side side={after} href={jobHref(diff.after.pipeline, name)} />
          </td>
          <td class="wide">
            {sentencesOf(outcome, after, findings).map((text) => (
              <p key={text}>{text}</p>
            ))}
            {movedMetrics(before, after).map((metric) => (
              <p key={metric} class="muted">
                {metricName(metric)}: {move(before?.metrics[metric], after?.metrics[metric])}
              </p>
            ))}
            {what_changed && outcome !== "same" && (
              <p class="muted">
                <ContrastLine contrast={what_changed} />
              </p>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function End({ end }: { end: Diff["before"] }) {
  return (
    <>
      <PipelineLink id={end.pipeline} /> ({end.branch} <Commit hash={end.commit} />, {day(end.time)})
    </>
  );
}

function Result({ diff }: { diff: Diff }) {
  const sorted = diff.jobs.toSorted((one, other) => outcomes.indexOf(one.outcome) - outcomes.indexOf(other.outcome));
  const same = sorted.filter(({ outcome }) => outcome === "same");
  const others = sorted.slice(0, sorted.length - same.length);
  return (
    <>
      <div class="head">
        <p>
          From <End end={diff.before} /> to <End end={diff.after} />
        </p>
        <Copy text={diff.markdown} label="Copy as Markdown" />
      </div>
      {diff.backports.map(({ fixed_on, red_on, jobs, incident }) => (
        <p key={incident.signature} class="notice warning">
          <strong>To backport:</strong> {jobs.join(", ")} is fixed on {fixed_on}, and still red on {red_on}.{" "}
          <Sentence text={incident.summary} />
        </p>
      ))}
      {others.length === 0 ? (
        <Empty title="No difference">Every job ended alike, with numbers that agree.</Empty>
      ) : (
        <Section title="Differences" count={others.length}>
          <Jobs jobs={others} diff={diff} />
        </Section>
      )}
      {same.length > 0 && (
        <details>
          <summary>The same: {counted(same.length, "job")}</summary>
          <Jobs jobs={same} diff={diff} />
        </details>
      )}
    </>
  );
}

interface EndProps {
  label: string;
  name: string;
  value: string;
  nights: Night[];
  branches: string[];
  onChoose: (value: string) => void;
}

/** One end, which is typed or chosen from a list. */
function EndChoice({ label, name, value, nights, branches, onChoose }: EndProps) {
  const isListed = branches.includes(value) || nights.some(({ pipeline }) => String(pipeline) === value);
  return (
    <div class="controls">
      <Field label={label} name={name} size={12} defaultValue={value} required />
      <select
        aria-label={`The night ${name}`}
        value={isListed ? value : ""}
        onChange={(event) => onChoose(event.currentTarget.value)}
      >
        <option value="" disabled>
          or choose…
        </option>
        <optgroup label="Nights">
          {nights.map(({ pipeline, time, commit, status }) => (
            <option key={pipeline} value={pipeline}>
              {moment(time)} · {short(commit)} · {status}
            </option>
          ))}
        </optgroup>
        <optgroup label="A branch's latest">
          {branches.map((branch) => (
            <option key={branch}>{branch}</option>
          ))}
        </optgroup>
      </select>
    </div>
  );
}

/** The page shows days in the browser's zone, so that is what a typed date means. */
function utcOffsetOf(word: string): number | undefined {
  const offset = new Date(`${word}T12:00`).getTimezoneOffset();
  return Number.isNaN(offset) ? undefined : -offset;
}

export function Compare() {
  const { query } = useCell(address);
  const line = useAskedLine();
  // An end that is not named is the latest night, or the night before the other.
  const needsNights = !query.after || (!query.before && /^\d{1,6}$/.test(query.after));
  const usual = useAnswer<Nights>(needsNights ? ["pipelines", query.after ?? "night", "nights"] : null, {
    ...line,
    limit: 1,
  });
  const after = String(query.after ?? usual.value?.nights[0]?.pipeline ?? "");
  const before = String(query.before ?? usual.value?.earlier ?? "");
  const zones = { before_utc_offset: utcOffsetOf(before), after_utc_offset: utcOffsetOf(after) };
  const answer = useAnswer<Diff>(before && after ? ["diff"] : null, { ...line, before, after, ...zones });
  const nights = useAnswer<Nights>(["pipelines", "night", "nights"], { ...line, limit: 30 }).value?.nights ?? [];
  const lines = useAnswer<BranchList>(["branches"]).value?.branches ?? [];
  const branches = distinct(lines.map(({ branch }) => branch));
  const isWaiting = needsNights && !usual.value && !usual.failure;
  const isAfterMissing = query.after !== undefined && usual.failure !== undefined;
  const compare = (ends: Query) => go(["compare"], { ...line, before, after, ...ends });
  return (
    <>
      <Head
        title="Compare"
        about="A pipeline's number, or a branch, a date such as 2026-03-01 or a commit for its night"
      />
      <form key={[before, after].join()} class="controls filters" onSubmit={(event) => compare(filledIn(event))}>
        {Object.entries({ before, after }).map(([name, value]) => (
          <EndChoice
            key={name}
            label={capital(name)}
            {...{ name, value, nights, branches }}
            onChoose={(chosen) => compare({ [name]: chosen })}
          />
        ))}
        <button type="submit" class="primary">
          Compare
        </button>
      </form>
      {(before && after) || isWaiting || isAfterMissing ? (
        <Shown answer={isAfterMissing ? { failure: usual.failure } : answer}>{(diff) => <Result diff={diff} />}</Shown>
      ) : (
        <Empty title="Name both ends">Type them, or choose two nights.</Empty>
      )}
    </>
  );
}
