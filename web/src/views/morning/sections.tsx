// The report's lists, with the most pressing first.

import type { ComponentChildren } from "preact";
import { href } from "../../address";
import type { FlakyJob, JobRemark, MorningIncident, QuarantinedJob, Report, Shift } from "../../data/documents";
import { lineOf } from "../../data/lines";
import { Lift } from "../../parts/actions";
import { Cause } from "../../parts/causes";
import { ChangeItem } from "../../parts/change";
import { IncidentCard, incidentHref } from "../../parts/incident";
import { Issue } from "../../parts/issue";
import { Section, useFew } from "../../parts/layout";
import { JobLinks, jobHref, Link, Outside } from "../../parts/links";
import { RecoveryLine } from "../../parts/recovery";
import { Empty } from "../../parts/states";
import { Mark, type Tone } from "../../parts/status";
import { capital, counted, day } from "../../words";

const lists = [
  "new",
  "regressed",
  "still_failing",
  "blocked",
  "low_headroom",
  "suspect",
  "differing",
  "drifting",
  "flaky",
  "expiring",
  "fixed",
  "improved",
  "ready_to_enable",
] as const;

interface ListProps<T> {
  title: string;
  items: T[];
  show: (item: T) => ComponentChildren;
  areCards?: boolean;
}

function List<T>({ title, items, show, areCards }: ListProps<T>) {
  const [shown, more] = useFew(items, 8);
  if (items.length === 0) return null;
  return (
    <Section title={title} count={items.length}>
      {areCards ? shown.map(show) : <ul class="card items">{shown.map(show)}</ul>}
      {more}
    </Section>
  );
}

export function Sections({ report }: { report: Report }) {
  const { pipeline, owner } = report;
  const ofJob = (
    tone: Tone,
    item: { job: string; owner: string },
    text: ComponentChildren,
    action?: ComponentChildren,
  ) => (
    <li key={item.job}>
      <Mark tone={tone} />
      <div>
        {action}
        <Link to={jobHref(pipeline, item.job)} class="name">
          {item.job}
        </Link>{" "}
        <span class="muted">{item.owner}</span>
        <p>{text}</p>
      </div>
    </li>
  );
  const incident = (one: MorningIncident) => <IncidentCard key={one.signature} incident={one} pipeline={pipeline} />;
  const change = (one: Shift) => <ChangeItem key={`${one.job} ${one.metric}`} change={one} pipeline={pipeline} />;
  const remark = (one: JobRemark) =>
    ofJob("warning", one, one.messages.map((text) => (/^\S*[./_]/.test(text) ? text : capital(text))).join(". "));
  const flake = (one: FlakyJob) => ofJob("warning", one, `Fails ${one.failures} of ${one.runs} runs: ${one.summary}`);
  const known = ({ quarantine, reason }: QuarantinedJob) => (
    <>
      The reason was: {quarantine?.reason ?? reason} {quarantine && <Outside url={quarantine.link} />}
    </>
  );
  const expiring = (one: QuarantinedJob) =>
    ofJob(
      "warning",
      one,
      <>
        Its quarantine {(one.quarantine?.expires_at ?? "") > report.time ? "expires" : "expired"} on{" "}
        {day(one.quarantine?.expires_at ?? report.time)}. {known(one)}
      </>,
    );
  const ready = (one: QuarantinedJob) =>
    ofJob(
      "good",
      one,
      <>
        It passed its last {counted(one.passes, "run")}. {known(one)}
      </>,
      one.quarantine && !one.quarantine.lifted_at && <Lift quarantine={one.quarantine} />,
    );
  const fixed = (one: MorningIncident) => (
    <li key={one.signature}>
      <Mark tone={one.gone ? "idle" : "good"} />
      <div>
        <p>
          <Cause category={one.category} /> <Link to={incidentHref(one, pipeline)}>{one.summary}</Link>{" "}
          {one.issue && <Issue of={one.issue} />}{" "}
          <span class="muted">{one.owners.length > 0 && `(${one.owners.join(", ")})`}</span>
        </p>
        {one.recoveries.map((recovery) => (
          <RecoveryLine key={recovery.jobs[0]} recovery={recovery} />
        ))}
      </div>
    </li>
  );
  const redFirst = (list: MorningIncident[]) =>
    list.toSorted((one, other) => Number(one.excused) - Number(other.excused));
  // A failure that is allowed or in quarantine is not shown as new.
  const [failing, excused] = [false, true].map((is) => report.still_failing.filter((one) => one.excused === is));
  const accepted = (one: MorningIncident) => (
    <li key={one.signature}>
      <Mark tone="idle" />
      <p>
        <JobLinks names={one.jobs} to={(name) => jobHref(pipeline, name)} /> <Cause category={one.category} /> since{" "}
        <Link to={incidentHref(one, pipeline)}>{day(one.first.time)}</Link> {one.issue && <Issue of={one.issue} />}{" "}
        <span class="muted">{one.owners.length > 0 && `(${one.owners.join(", ")})`}</span>
      </p>
    </li>
  );

  return (
    <>
      {lists.every((list) => report[list].length === 0) && (
        <Empty title={owner ? `Nothing for ${owner}` : "Nothing has changed"}>
          {owner
            ? "None of their jobs broke, got worse or was fixed."
            : "No job broke, got worse or was fixed since the night before."}{" "}
          <a href={href(["pipelines", pipeline], { owner })}>See the jobs</a>.
        </Empty>
      )}
      <div class="columns">
        <div>
          <List title="New" items={redFirst(report.new)} show={incident} areCards />
          <List title="Still failing" items={failing ?? []} show={incident} areCards />
        </div>
        <div>
          <List title="Regressed" items={report.regressed} show={change} />
          <List title="Low headroom" items={report.low_headroom} show={remark} />
          <List title="Fixed" items={report.fixed.filter(({ gone }) => !gone)} show={fixed} />
          <List title="Removed while failing" items={report.fixed.filter(({ gone }) => gone)} show={fixed} />
          <List title="Ready to enable" items={report.ready_to_enable} show={ready} />
          <List title="Blocked" items={report.blocked} show={remark} />
          <List title="Worse, but not yet confirmed" items={report.suspect} show={change} />
          <List title="Passed with warnings" items={report.differing} show={remark} />
          <List title="Drifting" items={report.drifting} show={change} />
          <List title="Flaky" items={report.flaky} show={flake} />
          <List title="Quarantines that end" items={report.expiring} show={expiring} />
          <List title="Improved" items={report.improved} show={change} />
          <List title="Known failures" items={excused ?? []} show={accepted} />
        </div>
      </div>
      {report.unplaced.length > 0 && (
        <p class="about">
          No cluster can take{" "}
          <Link to={href(["pipelines", pipeline])}>{counted(report.unplaced.length, "recipe")}</Link>.
        </p>
      )}
      {report.earlier_regressions > 0 && (
        <p class="about">
          Not yet undone:{" "}
          <Link to={href(["trends"], lineOf(report))}>{counted(report.earlier_regressions, "earlier regression")}</Link>
          .
        </p>
      )}
    </>
  );
}
