import { address } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { HostList, HostRecord, NodeHealth, NodeList } from "../data/documents";
import { Cause, familyOf } from "../parts/causes";
import { Choice, ProjectChoice, useProjects } from "../parts/filters";
import { Head, Table, useFew } from "../parts/layout";
import { jobHref } from "../parts/links";
import { Empty, Refusal, Sentence, Shown } from "../parts/states";
import { Status } from "../parts/status";
import { day, moment, whole } from "../words";

interface Host {
  cluster: string;
  host: string;
  health?: NodeHealth;
  record?: HostRecord;
}

const isOfHost = (category: string): boolean => familyOf(category).key === "cluster";
const blamed = ({ record }: Host): number =>
  Object.entries(record?.arose_here ?? {}).reduce(
    (sum, [category, count]) => sum + (isOfHost(category) ? count : 0),
    0,
  );
const isIll = ({ health, record }: Host): boolean =>
  Boolean(record?.excluded) || (health !== undefined && health.status !== "healthy");

function hostsOf(records: HostRecord[], healths: NodeHealth[]): Host[] {
  const hosts = new Map<string, Host>(
    records.map((record) => [`${record.cluster} ${record.host}`, { ...record, record }]),
  );
  for (const health of healths) {
    const key = `${health.cluster} ${health.host}`;
    hosts.set(key, { ...health, ...hosts.get(key), health });
  }
  return [...hosts.values()].sort(
    (one, other) =>
      Number(isIll(other)) - Number(isIll(one)) ||
      blamed(other) - blamed(one) ||
      one.host.localeCompare(other.host, "en", { numeric: true }),
  );
}

// A reading that is missing is left out, so that it cannot pass for a good one.
function readingsOf({ gpus, ports }: NodeHealth): string[] {
  const compute = ports.filter((port) => port.compute);
  const active = compute.filter((port) => port.state === "ACTIVE");
  const withFabric = gpus.filter((gpu) => gpu.fabric_state);
  const joined = withFabric.filter(
    (gpu) => gpu.fabric_state === "Completed" && ["", "Success"].includes(gpu.fabric_status),
  );
  return [
    ...(withFabric.length > 0 ? [`${joined.length} of ${withFabric.length} in the NVLink fabric`] : []),
    ...(compute.length > 0 ? [`${active.length} of ${compute.length} compute ports active`] : []),
  ];
}

function HostRow({ host: known }: { host: Host }) {
  const { cluster, host, health, record } = known;
  const latest = record?.latest.toSorted(
    (one, other) => Number(isOfHost(other.category)) - Number(isOfHost(one.category)),
  );
  const [failures, more] = useFew(latest ?? [], 2);
  const remarks = [
    ...(record?.excluded ? [`Excluded until ${moment(record.excluded.until)}: ${record.excluded.reason}`] : []),
    ...(health?.status === "silent" ? [`Last heard of on ${moment(health.time)}`] : []),
    ...(health ? [...health.problems, ...health.warnings] : []),
  ];
  return (
    <tr>
      <th scope="row">
        {host} <span class="muted">({cluster})</span>
      </th>
      <td>
        {record?.excluded ? <Status of="excluded" /> : <Status of={health?.status ?? "no daemon"} />}
        {remarks.map((remark) => (
          <p key={remark}>
            <Sentence text={remark} />
          </p>
        ))}
      </td>
      <td>
        {health?.gpus[0] && `${health.gpus.length} × ${health.gpus[0].name}`}
        {(health ? readingsOf(health) : []).map((reading) => (
          <p key={reading} class="muted">
            {reading}
          </p>
        ))}
      </td>
      <td data-label="attempts">{whole(record?.attempts ?? 0)}</td>
      <td data-label="failed">{whole(record?.failed ?? 0)}</td>
      <td data-label="infrastructure">{blamed(known) > 0 ? <strong>{whole(blamed(known))}</strong> : 0}</td>
      <td class="wide">
        {failures.map(({ pipeline, job, attempt, time, category }) => (
          <p key={[pipeline, job, attempt].join()}>
            <Cause category={category} /> <a href={jobHref(pipeline, job, { attempt })}>{job}</a>{" "}
            <span class="muted">{day(time)}</span>
          </p>
        ))}
        {more}
      </td>
    </tr>
  );
}

function OfProject({ project }: { project: string }) {
  const { days } = useCell(address).query;
  const records = useAnswer<HostList>(["projects", project, "hosts"], { days });
  const fleet = useAnswer<NodeList>(
    ["projects", project, "nodes"],
    {},
    { pollsWhile: ({ nodes }) => nodes.length > 0 && nodes.length < 200 },
  );
  const hosts = hostsOf(records.value?.hosts ?? [], fleet.value?.nodes ?? []);
  const [shown, more] = useFew(hosts, 200);
  const advice = (
    <>
      For health, run <code>ci-agent daemon</code> on each node.
    </>
  );
  return (
    <Shown answer={records}>
      {() =>
        hosts.length === 0 ? (
          <Empty title="No node is known">A host is listed once a job has run on it. {advice}</Empty>
        ) : (
          <>
            {fleet.failure && <Refusal failure={fleet.failure} />}
            <Table
              heads={[
                "Host",
                "Health",
                "GPUs",
                "Attempts",
                "Failed",
                "Infrastructure",
                "Latest failures that arose here",
              ]}
            >
              {shown.map((host) => (
                <HostRow key={host.cluster + host.host} host={host} />
              ))}
            </Table>
            {more}
            {fleet.value?.nodes.length === 0 && <p class="about">{advice}</p>}
          </>
        )
      }
    </Shown>
  );
}

export function Nodes() {
  const projects = useProjects();
  const first = projects.value?.projects[0]?.name;
  const project = useCell(address).query.project ?? first;
  return (
    <>
      <Head
        title="Nodes"
        about="A failed attempt counts for all its hosts. A fault of the infrastructure counts only where it arose."
      >
        <ProjectChoice none={first} />
        <Choice label="Days" name="days" options={["3", "30", "90"]} none="14" />
      </Head>
      <Shown answer={projects}>{() => project && <OfProject project={project} />}</Shown>
    </>
  );
}
