// One job of one pipeline, with its three tabs.

import { address, countIn, href } from "../../address";
import { useCell } from "../../cell";
import { useAnswer } from "../../data/answer";
import { saved } from "../../data/client";
import type { JobDetail, PipelineSummary } from "../../data/documents";
import { useLineForMenu } from "../../data/lines";
import { Bisect, Retry } from "../../parts/actions";
import { useIncident } from "../../parts/incident";
import { Head } from "../../parts/layout";
import { Commit, PipelineLink } from "../../parts/links";
import { PutInQuarantine, useCovers } from "../../parts/quarantine";
import { needsNoRetry } from "../../parts/recovery";
import { Empty, Shown, WrongQuery } from "../../parts/states";
import { JobStatus } from "../../parts/status";
import { capital, counted, moment } from "../../words";
import { Log } from "../log/log";
import { Overview } from "./overview";
import { JobTrends } from "./trends";

interface Props {
  job: JobDetail;
  pipeline: PipelineSummary;
  tab: string;
}

function Actions({ job, pipeline }: Omit<Props, "tab">) {
  const { id, commit, created_at } = pipeline;
  const signature = job.status === "failed" ? job.diagnosis?.signature : undefined;
  const incident = useIncident(id, signature);
  const covers = useCovers(id, signature);
  const good = job.what_changed?.since;
  const isExplained = incident === undefined || incident?.culprit || job.retry?.status === "passed";
  return (
    <>
      {!needsNoRetry(job.retry) && <Retry pipeline={id} jobs={[job.name]} />}
      {good && !isExplained && (
        <Bisect pipeline={id} job={job.name} good={good} bad={{ pipeline: id, commit, time: created_at }} />
      )}
      {signature && covers && incident !== undefined && (
        <PutInQuarantine
          pipeline={id}
          signature={signature}
          jobs={incident?.failing ?? [job.name]}
          covers={covers}
          hasOwner={Boolean(job.owner)}
          issue={incident?.issue ?? null}
        />
      )}
    </>
  );
}

function Tabs({ job, pipeline, tab }: Props) {
  useLineForMenu(pipeline);
  const asked = countIn(useCell(address).query.attempt);
  const attempt = job.attempts.at(asked ? asked - 1 : -1);
  if (asked && !attempt) {
    const had = counted(job.attempts.length, "attempt");
    return <WrongQuery name="attempt" fault={`There is no attempt ${asked}. ${job.name} has had ${had}`} />;
  }
  const parts = ["pipelines", pipeline.id, "jobs", job.name];
  const about = (
    <>
      <PipelineLink id={pipeline.id} /> · {moment(pipeline.created_at)} · <Commit hash={pipeline.commit} /> ·{" "}
      {job.owner || "no owner"} · {counted(job.nodes, "node")} × {counted(job.gpus_per_node, "rank")} · cluster{" "}
      {job.cluster}
    </>
  );
  const noLog = (
    <Empty title="It has printed nothing">
      {job.status === "queued"
        ? "The log appears here when the job starts."
        : `It is ${job.status}, and never started. The overview says why.`}
    </Empty>
  );
  return (
    <>
      <Head title={job.name} status={<JobStatus job={job} />} about={about}>
        <Actions job={job} pipeline={pipeline} />
      </Head>
      <nav class="tabs" aria-label="This job">
        {["overview", "log", ...(saved ? [] : ["trends"])].map((name) => (
          <a
            key={name}
            href={href(name === "overview" ? parts : [...parts, name], { attempt: asked })}
            aria-current={name === tab && "page"}
          >
            {capital(name)}
          </a>
        ))}
      </nav>
      {tab === "log" && (attempt ? <Log pipeline={pipeline.id} job={job} attempt={attempt} /> : noLog)}
      {tab === "trends" && <JobTrends pipeline={pipeline} job={job.name} />}
      {tab === "overview" && <Overview pipeline={pipeline} job={job} attempt={attempt} />}
    </>
  );
}

export function JobView({ id, name, tab }: { id: number; name: string; tab: string }) {
  const pipeline = useAnswer<PipelineSummary>(["pipelines", id, "summary"]);
  const pollsWhile = ({ status }: JobDetail) => status === "queued" || status === "running";
  const job = useAnswer<JobDetail>(["pipelines", id, "jobs", name], {}, { pipeline: id, pollsWhile });
  return (
    <Shown answer={job}>
      {(job) => <Shown answer={pipeline}>{(pipeline) => <Tabs job={job} pipeline={pipeline} tab={tab} />}</Shown>}
    </Shown>
  );
}
