// Every job's change points. Each job's charts are a tab of its own page.

import { address, go } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { Nights, PipelineSummary, Shift, ShiftList } from "../data/documents";
import { lineName, useAskedLine } from "../data/lines";
import { ChangeItem } from "../parts/change";
import { Choice, LineChoice } from "../parts/filters";
import { Head, Section, useFew } from "../parts/layout";
import { Empty, NoNight, Shown } from "../parts/states";
import { distinct } from "../words";

function Changes({ title, changes, night }: { title: string; changes: Shift[]; night: PipelineSummary }) {
  const [shown, more] = useFew(
    changes.toSorted((one, other) => other.to.pipeline - one.to.pipeline),
    15,
  );
  if (changes.length === 0) return null;
  return (
    <Section title={title} count={changes.length}>
      <ul class="card items">
        {shown.map((change) => (
          <ChangeItem
            key={[change.job, change.metric, change.to.pipeline].join()}
            change={change}
            pipeline={night.id}
          />
        ))}
      </ul>
      {more}
    </Section>
  );
}

function OfNight({ night }: { night: PipelineSummary }) {
  const { owner } = useCell(address).query;
  const answer = useAnswer<ShiftList>(["pipelines", night.id, "regressions"], { owner });
  const jobs = useAnswer<Nights>(["pipelines", night.id, "nights"], { limit: 1 }).value?.jobs;
  const chart = (job: string) => go(["pipelines", night.id, "jobs", job, "trends"]);
  return (
    <>
      <Head title="Trends" about={`The changes in the metrics of ${lineName(night)}`}>
        <LineChoice line={night} view="trends" />
        <Choice label="Owner" name="owner" options={jobs && distinct(jobs.map((job) => job.owner))} />
        <Choice
          label="Charts of"
          name="job"
          options={jobs && distinct(jobs.map(({ name }) => name))}
          none="a job…"
          onChoose={chart}
        />
      </Head>
      <Shown answer={answer}>
        {({ changes }) =>
          changes.length === 0 ? (
            <Empty title="No metric has changed">
              A change takes a few nights to be sure of. Choose a job to see its charts.
            </Empty>
          ) : (
            <>
              <Changes
                title="Worse"
                changes={changes.filter(({ worse, kind }) => worse && kind === "confirmed")}
                night={night}
              />
              <Changes
                title="Suspect or drifting"
                changes={changes.filter(({ worse, kind }) => worse && kind !== "confirmed")}
                night={night}
              />
              <Changes title="Better" changes={changes.filter(({ worse }) => !worse)} night={night} />
            </>
          )
        }
      </Shown>
    </>
  );
}

export function Trends() {
  const night = useAnswer<PipelineSummary>(["pipelines", "night", "summary"], useAskedLine());
  return (
    <>
      {!night.value && <Head title="Trends" />}
      <Shown answer={night} missing={<NoNight />}>
        {(night) => <OfNight night={night} />}
      </Shown>
    </>
  );
}
