import { useMemo } from "preact/hooks";
import { type Address, address, countIn, href } from "../../address";
import { useCell } from "../../cell";
import { useAnswer } from "../../data/answer";
import type { JobNights, Night, Nights, PipelineSummary } from "../../data/documents";
import { lineName, useAskedLine } from "../../data/lines";
import { causeName } from "../../parts/causes";
import { Choice, hasName, LineChoice, NameFilter } from "../../parts/filters";
import { Head } from "../../parts/layout";
import { Empty, NoNight, Shown } from "../../parts/states";
import { distinct } from "../../words";
import { Grid, Key, type Row } from "./grid";

const categoriesOf = (job: JobNights): string[] => job.cells.flatMap((cell) => cell?.split(":")[1] ?? []);

/** Frameworks keep a model's recipes in one folder. If all jobs share one, they are grouped by their first word. */
function familyFinder(jobs: JobNights[]): (job: JobNights) => string {
  const folderOf = (job: JobNights) => job.recipe.split("/").at(-2) ?? "";
  return new Set(jobs.map(folderOf)).size > 1 ? folderOf : (job) => /^[a-z]+/i.exec(job.name)?.[0] ?? job.name;
}

/** How many nights ago it last failed. Excused failures come after all others. */
function calm({ cells, excused }: JobNights, nights: Night[]): number {
  const ages = nights.map(({ pipeline }, age) => {
    if (!cells[age]?.startsWith("failed")) return 2 * nights.length;
    return excused[pipeline] ? nights.length + age : age;
  });
  return Math.min(...ages);
}

function rowsOf(all: JobNights[], nights: Night[], query: Address["query"]): Row[] {
  const groupOf = query.group === "stage" ? (job: JobNights) => job.stage : familyFinder(all);
  const groups = new Map<string, JobNights[]>();
  const wanted = all.filter(
    (job) =>
      hasName(job.name, query.job) &&
      job.cluster === (query.cluster ?? job.cluster) &&
      job.owner === (query.owner ?? job.owner) &&
      (!query.category || categoriesOf(job).includes(query.category)),
  );
  const ages = new Map(wanted.map((job) => [job, calm(job, nights)]));
  const ageOf = (job: JobNights) => ages.get(job) ?? 0;
  // The groups too come in the order of their latest failures.
  for (const job of wanted.sort((one, other) => ageOf(one) - ageOf(other) || (one.name < other.name ? -1 : 1))) {
    const name = groupOf(job) || "other";
    if (!groups.get(name)?.push(job)) groups.set(name, [job]);
  }
  return [...groups].flatMap(([group, jobs]) => [{ group, size: jobs.length }, ...jobs]);
}

function Filtered({ history: { nights, earlier, jobs }, id }: { history: Nights; id?: number }) {
  const { query } = useCell(address);
  const rows = useMemo(() => rowsOf(jobs, nights, query), [jobs, nights, query]);
  const options = useMemo(
    () => ({
      owners: distinct(jobs.map(({ owner }) => owner)),
      clusters: distinct(jobs.map(({ cluster }) => cluster)),
      categories: distinct(jobs.flatMap(categoriesOf)),
    }),
    [jobs],
  );
  return (
    <>
      <div class="controls filters">
        <NameFilter />
        <Choice label="Owner" name="owner" options={options.owners} />
        <Choice label="Cluster" name="cluster" options={options.clusters} />
        <Choice label="Cause" name="category" options={options.categories} show={causeName} />
        <Choice label="Group by" name="group" options={["stage"]} none="model family" />
        <Choice label="Nights" name="nights" options={["14", "60", "120"]} none="30" />
      </div>
      {rows.length > 0 ? (
        <Grid nights={nights} rows={rows} />
      ) : (
        <Empty title="No job matches">Loosen a filter, or show more nights.</Empty>
      )}
      <div class="head">
        <Key />
        <p class="controls">
          {id && <a href={href(["history"], query)}>← Latest nights</a>}
          {earlier && <a href={href(["history", earlier], query)}>Earlier nights →</a>}
        </p>
      </div>
    </>
  );
}

export function History({ id }: { id?: number }) {
  const limit = Math.min(countIn(useCell(address).query.nights) ?? 30, 120);
  const line = useAskedLine();
  const answer = useAnswer<Nights>(["pipelines", id ?? "night", "nights"], { ...line, limit });
  const latest = useAnswer<PipelineSummary>(["pipelines", id ?? "night", "summary"], line).value;
  return (
    <>
      <Head title="History" about={latest ? `${lineName(latest)}, the latest night first` : "\u00a0"}>
        {latest && <LineChoice line={latest} view="history" />}
      </Head>
      <Shown answer={answer} missing={!id && <NoNight />}>
        {(history) => <Filtered history={history} id={id} />}
      </Shown>
    </>
  );
}
