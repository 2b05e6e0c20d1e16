import { address, countIn, href } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { Bisection, BisectionPage } from "../data/documents";
import { BisectionActions } from "../parts/actions";
import { ProjectChoice } from "../parts/filters";
import { Head, Pager, Section, Table } from "../parts/layout";
import { Commit, jobHref } from "../parts/links";
import { Empty, Sentence, Shown } from "../parts/states";
import { Status, toneOf } from "../parts/status";
import { counted, figure, gpuTime, moment, short } from "../words";

const isRunning = ({ status }: Bisection): boolean => status === "running";
const goalOf = ({ goal }: Bisection): string => (goal.metric ? `${goal.metric} of ${goal.job}` : goal.job);
const costOf = ({ runs, gpu_hours }: Bisection): string => `${counted(runs, "run")}, ${gpuTime(gpu_hours)}`;

export function Bisections() {
  const { project, cursor: cursorText } = useCell(address).query;
  const cursor = countIn(cursorText);
  const answer = useAnswer<BisectionPage>(
    ["bisections"],
    { project, cursor },
    { pollsWhile: ({ bisections }) => bisections.some(isRunning) },
  );
  return (
    <>
      <Head title="Bisections" about="Searches for the commit that broke a job, or moved a metric">
        <ProjectChoice />
      </Head>
      <Shown answer={answer}>
        {({ bisections, next_cursor }) =>
          bisections.length === 0 ? (
            <Empty title="Nothing has been bisected">
              Choose Bisect on an incident, a failed job or a change point.
            </Empty>
          ) : (
            <>
              <Table heads={["Bisection", "Status", "Result", "Cost", "Started", "Action"]}>
                {bisections.map((one) => (
                  <tr key={one.id}>
                    <th scope="row">
                      <a href={href(["bisections", one.id])}>
                        {one.id} · {goalOf(one)}
                      </a>
                    </th>
                    <td>
                      <Status of={one.status} />
                    </td>
                    <td class="wide">
                      <Sentence text={one.message} />
                    </td>
                    <td>{costOf(one)}</td>
                    <td>{moment(one.created_at)}</td>
                    <td>
                      <BisectionActions bisection={one} />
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

function Whole({ bisection }: { bisection: Bisection }) {
  const { id, status, goal, tested, found, likely } = bisection;
  const about = `${goalOf(bisection)}, from ${short(goal.good)} to ${short(goal.bad)} · ${moment(bisection.created_at)} · ${costOf(bisection)}, ${bisection.reused} reused`;
  return (
    <>
      <Head title={`Bisection ${id}`} status={<Status of={status} />} about={about}>
        <BisectionActions bisection={bisection} />
      </Head>
      <p class={`notice ${toneOf(status)}`} role="status">
        <Sentence text={bisection.message} />
      </p>
      {tested.length > 0 && (
        <Section title="Tested, oldest first">
          <Table heads={["Candidate", "Is", "Pipelines", "Result"]}>
            {tested.map(({ candidate, standing, pipelines, value, note, good_runs, bad_runs }) => (
              <tr key={candidate}>
                <th scope="row">
                  <Commit hash={candidate} /> {candidate === found?.candidate && <span class="tag">culprit</span>}{" "}
                  {likely.includes(candidate) && <span class="tag">changed code that ran</span>}
                </th>
                <td>
                  <Status of={standing} />
                </td>
                <td data-label="in">
                  <span class="names">
                    {pipelines.map((pipeline) => (
                      <a key={pipeline} href={jobHref(pipeline, goal.job)}>
                        pipeline {pipeline}
                      </a>
                    ))}
                  </span>
                </td>
                <td class="wide">
                  {good_runs > 0 && bad_runs > 0 && `bad in ${bad_runs} of ${good_runs + bad_runs}: `}
                  {value === null ? note || null : `${figure(value)} ${note}`}
                </td>
              </tr>
            ))}
          </Table>
        </Section>
      )}
    </>
  );
}

export function BisectionView({ id }: { id: number }) {
  const answer = useAnswer<Bisection>(["bisections", id], {}, { pollsWhile: isRunning });
  return <Shown answer={answer}>{(bisection) => <Whole bisection={bisection} />}</Shown>;
}
