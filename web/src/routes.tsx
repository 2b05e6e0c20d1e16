// Every page, and all that its address may hold. Anything else is refused, so that no page passes for another.

import type { JSX } from "preact";
import { type Address, countIn } from "./address";
import { saved } from "./data/client";
import { Head } from "./parts/layout";
import { Empty, WrongQuery } from "./parts/states";
import { Bisections, BisectionView } from "./views/bisections";
import { Compare } from "./views/compare";
import { History } from "./views/history/history";
import { Incidents } from "./views/incidents";
import { JobView } from "./views/job/job";
import { Login } from "./views/login";
import { Morning } from "./views/morning/morning";
import { Nodes } from "./views/nodes";
import { PipelineView } from "./views/pipeline";
import { Pipelines } from "./views/pipelines";
import { Quarantines } from "./views/quarantine";
import { Trends } from "./views/trends";

/** Returns what a value of the query should have been, if it is wrong. */
type Check = (value: string) => string | undefined;

/** Only the view knows which of these exist. Its `Choice` says so if the value is none of them. */
const text: Check = () => undefined;
const count =
  (least = 1, most = Number.POSITIVE_INFINITY): Check =>
  (value) =>
    (countIn(value, least) ?? Number.NaN) <= most
      ? undefined
      : `a whole number from ${least}${Number.isFinite(most) ? ` to ${most}` : ""}`;
const line: Check = (value) => (value === "end" || countIn(value) ? undefined : "a line's number, or “end”");
const follow: Check = (value) => (value === "no" ? undefined : "“no”");

interface Route {
  /** N stands for a number, and NAME for any text. */
  path: string;
  /** Its query, besides the project, scope and branch that the menu gives to every view. */
  takes?: Record<string, Check>;
  /** Whether a saved report has it. */
  isSaved?: boolean;
  show: (id: number, name: string) => JSX.Element;
}

const owner = text;
const cursor = count();
const attempt = count();
const historyTakes = { job: text, owner, cluster: text, category: text, group: text, nights: count(1, 120) };
const jobTab = (tab: string) => (id: number, name: string) => <JobView id={id} name={name} tab={tab} />;

const routes: Route[] = [
  { path: "morning", takes: { owner }, isSaved: true, show: () => <Morning id={saved?.pipeline} /> },
  { path: "morning/N", takes: { owner }, isSaved: true, show: (id) => <Morning id={id} /> },
  { path: "history", takes: historyTakes, show: () => <History /> },
  { path: "history/N", takes: historyTakes, show: (id) => <History id={id} /> },
  { path: "pipelines", takes: { status: text, purpose: text, cursor }, show: () => <Pipelines /> },
  {
    path: "pipelines/N",
    takes: { job: text, status: text, owner },
    isSaved: true,
    show: (id) => <PipelineView id={id} />,
  },
  { path: "pipelines/N/jobs/NAME", takes: { attempt }, isSaved: true, show: jobTab("overview") },
  {
    path: "pipelines/N/jobs/NAME/log",
    takes: { attempt, rank: count(0), line, follow, ...(!saved && { search: text }) },
    isSaved: true,
    show: jobTab("log"),
  },
  { path: "pipelines/N/jobs/NAME/trends", takes: { attempt, runs: count() }, show: jobTab("trends") },
  { path: "trends", takes: { owner }, show: () => <Trends /> },
  { path: "incidents", takes: { pipeline: count(), status: text, owner }, show: () => <Incidents /> },
  { path: "incidents/NAME", takes: { pipeline: count() }, show: (_, name) => <Incidents signature={name} /> },
  { path: "quarantine", takes: { show: text, cursor }, show: () => <Quarantines /> },
  { path: "bisections", takes: { cursor }, show: () => <Bisections /> },
  { path: "bisections/N", show: (id) => <BisectionView id={id} /> },
  { path: "nodes", takes: { days: count(1, 90), sort: text }, show: () => <Nodes /> },
  { path: "compare", takes: { before: text, after: text }, show: () => <Compare /> },
  { path: "login", takes: { back: text }, show: () => <Login /> },
];

function fits(path: string[], parts: string[]): boolean {
  const isLike = (word: string, part?: string) => (word === "N" ? countIn(part) : word === "NAME" || word === part);
  return path.length === parts.length && path.every((word, index) => isLike(word, parts[index]));
}

/** The first name of the query that is wrong, and how. */
function faultIn({ query, repeated }: Address, route: Route): { name: string; fault: string } | undefined {
  if (repeated !== undefined) return { name: repeated, fault: `The address has “${repeated}” more than once` };
  const takes = new Map(Object.entries({ ...route.takes, project: text, scope: text, branch: text }));
  for (const [name, value = ""] of Object.entries(query)) {
    const check = takes.get(name);
    if (!check) return { name, fault: `This page takes no “${name}”, but only ${[...takes.keys()].join(", ")}` };
    const wanted = check(value);
    if (wanted) return { name, fault: `The address's ${name} must be ${wanted}, and is “${value}”` };
  }
}

function NoPage({ title, parts }: { title: string; parts: string[] }) {
  return (
    <>
      <Head title="Not found" />
      <Empty title={title}>
        Check the address <code>{parts.join("/")}</code>, or go to <a href="#/">this morning</a>.
      </Empty>
    </>
  );
}

export function viewAt(address: Address) {
  const parts = address.parts.length > 0 ? address.parts : ["morning"];
  const route = routes.find(({ path }) => fits(path.split("/"), parts));
  if (!route) return <NoPage title="There is no such page" parts={parts} />;
  const partFor = (word: string) => parts[route.path.split("/").indexOf(word)];
  const id = countIn(partFor("N"));
  if (saved && !(route.isSaved && (id ?? saved.pipeline) === saved.pipeline))
    return <NoPage title={`This file has only the report and the jobs of pipeline ${saved.pipeline}`} parts={parts} />;
  const wrong = faultIn(address, route);
  if (!wrong) return route.show(id ?? 0, partFor("NAME") ?? "");
  return (
    <>
      <Head title="Not understood" />
      <WrongQuery {...wrong} />
    </>
  );
}
