import { address } from "../../address";
import { useCell } from "../../cell";
import { useAnswer } from "../../data/answer";
import { saved } from "../../data/client";
import type { Nights, PipelinePage, PipelineSummary, Report } from "../../data/documents";
import { lineName, lineOf, useAskedLine, useLineForMenu } from "../../data/lines";
import { LineChoice } from "../../parts/filters";
import { Head, useTitle } from "../../parts/layout";
import { Commit, PipelineLink } from "../../parts/links";
import { NoNight, Shown } from "../../parts/states";
import { Mark, Tally, toneOf } from "../../parts/status";
import { amount, counted, distinct, gpuUnit, moment } from "../../words";
import { Mine } from "./mine";
import { Sections } from "./sections";
import { Strip } from "./strip";

function verdictOf(report: Report): string {
  const red = (list: Report["new"]) => list.filter(({ excused }) => !excused).length;
  // An incident whose jobs passed on retry is excused too, and they are counted as passed.
  const known = [...report.new, ...report.still_failing].filter(
    ({ excused, example }) => excused && example?.job_status !== "passed",
  );
  const news: [number, string][] = [
    [red(report.new), "new incident"],
    [report.regressed.length, "regression"],
    [red(report.still_failing), "older incident"],
    [report.status === "passed" ? known.length : 0, "known failure"],
  ];
  const words = news.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun).replace(" ", "\u00a0"));
  if (report.status === "passed") return words.length > 0 ? `Green, with ${words.join(" and ")}` : "Green";
  if (report.status !== "failed")
    return `${report.status === "running" ? "Still running" : "Cancelled"}${words.length > 0 ? `: ${words.join(", ")}` : ""}`;
  return `Red: ${words.join(", ") || (report.blocked.length > 0 ? counted(report.blocked.length, "blocked job") : "not every job ran")}`;
}

function Headline({ report }: { report: Report }) {
  const summary = useAnswer<PipelineSummary>(
    ["pipelines", report.pipeline, "summary"],
    {},
    { pipeline: report.pipeline },
  ).value;
  const { used, lost, saved } = report.gpu_hours;
  const [unit, inAnHour] = gpuUnit(Math.max(Number(used), Number(saved)));
  useLineForMenu(summary ?? report);
  const hasNoJob = report.owner !== null && report.tally.length === 0;
  const tone = hasNoJob ? "idle" : toneOf(report.status);
  const headline = `${report.owner === null ? "" : `${report.owner} · `}${hasNoJob ? "No job" : verdictOf(report)}`;
  useTitle(headline);
  return (
    <div class={`card headline ${tone}`}>
      <div>
        <div class="title">
          <Mark tone={tone} />
          <h1>{headline}</h1>
        </div>
        <p class="about">
          {lineName(report)} · {moment(report.time)} · <PipelineLink id={report.pipeline} />{" "}
          <Commit hash={report.commit} />
          {summary?.dirty && " with uncommitted changes"}
        </p>
        <Tally of={report.tally} />
      </div>
      <dl class="figures">
        {Object.entries({ [`${unit} used`]: used, "lost to failures": lost, "saved, at most": saved }).map(
          ([name, hours]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{amount(Number(hours) * inAnHour)}</dd>
            </div>
          ),
        )}
      </dl>
    </div>
  );
}

function Night({ report }: { report: Report }) {
  const { owner } = useCell(address).query;
  const line = lineOf(report);
  const { pipeline } = report;
  const theirs = useAnswer<Report>(owner ? ["pipelines", pipeline, "report"] : null, { owner }, { pipeline });
  const history = useAnswer<Nights>(saved ? null : ["pipelines", "night", "nights"], { ...line, limit: 14 }).value;
  const since = useAnswer<PipelinePage>(saved ? null : ["pipelines"], {
    ...line,
    purpose: "regular",
    limit: 10,
  });
  // Neither takes the place of the last night that ended, and the reader must not take that for the latest.
  const latest = Math.max(report.pipeline, history?.nights[0]?.pipeline ?? Number.POSITIVE_INFINITY);
  const later = since.value?.pipelines.find(
    ({ id, status }) => id > latest && (status === "running" || status === "cancelled"),
  );
  const owners = distinct([...report.owners, ...(history?.jobs ?? [])].map((one) => one.owner ?? ""));
  return (
    <>
      <div class="head">
        <Strip nights={history?.nights ?? []} shown={report.pipeline} />
        <div class="controls">
          <LineChoice line={line} view="morning" />
          <Mine owners={history || saved ? owners : undefined} />
        </div>
      </div>
      {later && (
        <p class={`notice ${later.ended_at ? "warning" : "busy"}`}>
          A later run {later.ended_at ? "was cancelled" : "is under way"}: <PipelineLink id={later.id} />.
        </p>
      )}
      <Shown answer={owner ? theirs : { value: report }}>
        {(shown) => (
          <>
            <Headline report={shown} />
            <Sections report={shown} />
          </>
        )}
      </Shown>
    </>
  );
}

export function Morning({ id }: { id?: number }) {
  const line = useAskedLine();
  const answer = useAnswer<Report>(["pipelines", id ?? "night", "report"], id ? {} : line, { pipeline: id });
  return (
    <>
      {answer.failure && !answer.value && <Head title="This morning" />}
      <Shown answer={answer} missing={!id && <NoNight />}>
        {(report) => <Night report={report} />}
      </Shown>
    </>
  );
}
