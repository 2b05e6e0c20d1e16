import { address, countIn, href } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { Pipeline, PipelinePage } from "../data/documents";
import { lineName } from "../data/lines";
import { Start } from "../parts/actions";
import { Choice, ProjectChoice, StatusChoice, useProjects } from "../parts/filters";
import { Head, Pager, Table } from "../parts/layout";
import { Commit, Link, PipelineLink } from "../parts/links";
import { PausedQueue } from "../parts/queue";
import { Empty, Shown } from "../parts/states";
import { Status, Tally } from "../parts/status";
import { duration, moment, secondsBetween, spaced } from "../words";

export function Origin({
  pipeline: { trigger, bisection, purpose },
}: {
  pipeline: Pick<Pipeline, "trigger" | "bisection" | "purpose">;
}) {
  if (bisection) return <Link to={href(["bisections", bisection])}>bisection {bisection}</Link>;
  if (trigger?.queue_ref) return <>merge queue, pull request {trigger.pull_request}</>;
  if (trigger?.pull_request) return <>pull request {trigger.pull_request}</>;
  if (trigger?.retry_of) {
    return (
      <>
        a retry of <PipelineLink id={trigger.retry_of} />
      </>
    );
  }
  if (purpose === "comparison") return <>a comparison</>;
  if (purpose === "doctor") return <>meshci doctor</>;
  return <>{trigger?.kind === "schedule" ? "a schedule" : trigger?.by || "the command line"}</>;
}

export function Pipelines() {
  const { project, status, purpose, cursor: cursorText } = useCell(address).query;
  const cursor = countIn(cursorText);
  const pollsWhile = (page: PipelinePage) => page.pipelines.some(({ ended_at }) => !ended_at);
  const answer = useAnswer<PipelinePage>(
    ["pipelines"],
    { project, status, purpose, cursor, limit: 30 },
    { pollsWhile },
  );
  const projects = useProjects().value?.projects ?? [];
  const chosen = projects.find(({ name }) => name === project || projects.length === 1);
  return (
    <>
      <Head title="Pipelines">
        <ProjectChoice />
        <StatusChoice options={["running", "failed", "passed", "cancelled"]} />
        <Choice
          label="Kind"
          name="purpose"
          options={["regular", "pull_request", "bisection", "comparison", "doctor"]}
          show={spaced}
        />
        {chosen && <Start project={chosen} />}
      </Head>
      <PausedQueue />
      <Shown answer={answer}>
        {({ pipelines, next_cursor }) =>
          pipelines.length === 0 ? (
            <Empty title="No pipelines">
              {status || purpose ? "Loosen a filter." : "Start one here, with meshci run, or on a schedule."}
            </Empty>
          ) : (
            <>
              <Table heads={["Pipeline", "Status", "Jobs", "Commit", "Started", "Took", "Started by"]}>
                {pipelines.map((one) => (
                  <tr key={one.id}>
                    <th scope="row">
                      <a href={href(["pipelines", one.id])}>
                        {one.id} · {lineName(one)}
                      </a>
                    </th>
                    <td>
                      <Status of={one.status} />
                    </td>
                    <td class="wide">
                      <Tally of={one.tally} />
                    </td>
                    <td>
                      <Commit hash={one.commit} />
                    </td>
                    <td>{moment(one.created_at)}</td>
                    <td data-label="took">{duration(secondsBetween(one.created_at, one.ended_at))}</td>
                    <td data-label="by">
                      <Origin pipeline={one} />
                    </td>
                  </tr>
                ))}
              </Table>
              <Pager cursor={cursor} next={next_cursor} />
            </>
          )
        }
      </Shown>
    </>
  );
}
