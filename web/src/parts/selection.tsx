import type { Job, Pipeline, Selection } from "../data/documents";
import { counted, gpuTime } from "../words";
import { Section, useFew } from "./layout";
import { Commit, jobHref } from "./links";
import { Mark } from "./status";

/** Says that jobs were left out, even if they were allowed to fail and the pipeline has passed. */
export function LeftOut({ pipeline }: { pipeline: Pipeline }) {
  const names = pipeline.jobs
    .filter(({ withheld, status }) => withheld && status === "skipped")
    .map(({ name }) => name);
  if (names.length === 0) return null;
  return (
    <div class="notice warning">
      This is not a full result. Left out: <JobLinks pipeline={pipeline.id} names={names} />
    </div>
  );
}

function JobLinks({ pipeline, names }: { pipeline: number; names: string[] }) {
  const [shown, more] = useFew(names, 8);
  return (
    <>
      {shown.map((name, index) => (
        <span key={name}>
          {index > 0 && ", "}
          <a href={jobHref(pipeline, name)}>{name}</a>
        </span>
      ))}{" "}
      {more}
    </>
  );
}

function Unrun({ selection }: { selection: Selection }) {
  const functions = [...selection.untested, ...selection.possibly_untested];
  const [shown, more] = useFew(functions, 6);
  if (functions.length === 0) return null;
  const isSure = selection.unknown.length === 0;
  return (
    <Section title={isSure ? "Untested" : "Possibly untested"} count={functions.length}>
      <p class="muted">
        {isSure
          ? "No job runs this changed code."
          : `This changed code is in no record, though ${counted(selection.unknown.length, "job")} may run it.`}
      </p>
      <ul class="card items">
        {shown.map(({ file, function: name }) => (
          <li key={file + name}>
            <Mark tone="warning" />
            <div>
              <code>{name}</code> <span class="muted">{file}</span>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </Section>
  );
}

/** Jobs are grouped by their first reason. A job's own page has the others. */
function Reasons({ pipeline }: { pipeline: Pipeline }) {
  const groups = new Map<string, string[]>();
  for (const { name, choice } of pipeline.jobs) {
    const reason = choice?.reasons[0]?.message;
    if (reason) groups.set(reason, [...(groups.get(reason) ?? []), name]);
  }
  const [shown, more] = useFew([...groups], 5);
  if (groups.size === 0) return null;
  return (
    <>
      <ul class="card items">
        {shown.map(([reason, names]) => (
          <li key={reason}>
            <Mark tone="idle" />
            <div>
              <JobLinks pipeline={pipeline.id} names={names} />
              <p class="muted">{reason}</p>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

export function Selected({ pipeline }: { pipeline: Pipeline }) {
  const { selection } = pipeline;
  if (!selection) return null;
  return (
    <>
      <Unrun selection={selection} />
      <Section title="Selected by the change" count={pipeline.jobs.length}>
        <Reasons pipeline={pipeline} />
        {selection.unaffected.length > 0 && (
          <details>
            <summary>Jobs that it cannot affect ({selection.unaffected.length})</summary>
            <p>{selection.unaffected.join(", ")}</p>
            <p class="muted">
              The change is since <Commit hash={selection.base} />. That saves up to{" "}
              {gpuTime(selection.gpu_hours_unaffected)}.
            </p>
          </details>
        )}
      </Section>
    </>
  );
}

export function WhySelected({ job: { choice } }: { job: Job }) {
  if (!choice) return null;
  return (
    <Section title="Why it was selected">
      <div class="card">
        {choice.reasons.map(({ message }) => (
          <p key={message}>{message}</p>
        ))}
        {choice.more_reasons > 0 && <p class="muted">and {counted(choice.more_reasons, "more reason")}</p>}
      </div>
    </Section>
  );
}
