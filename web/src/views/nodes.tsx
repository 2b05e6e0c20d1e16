import { address } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { HostList, HostRecord, NodeHealth, NodeList } from "../data/documents";
import { Cause } from "../parts/causes";
import { Choice, ProjectChoice, useProjects } from "../parts/filters";
import { Head, Table, useFew } from "../parts/layout";
import { jobHref } from "../parts/links";
import { Empty, Refusal, Sentence, Shown } from "../parts/states";
import { Status } from "../parts/status";
import { day, figure, moment, spaced, whole } from "../words";

interface Host {
  cluster: string;
  host: string;
  health?: NodeHealth;
  record?: HostRecord;
}

const isIll = ({ health, record }: Host): boolean =>
  Boolean(record?.excluded) || (health !== undefined && health.status !== "healthy");

/** What the list can be sorted by, the highest first. Ties keep the service's order, which is by count and then rate. */
const measures = new Map<string, (host: Host) => number>([
  ["rate", ({ record }) => Number(record?.rate ?? 0)],
  ["host_faults", ({ record }) => record?.host_faults ?? 0],
  ["health", (host) => Number(isIll(host))],
]);

function hostsOf(records: HostRecord[], healths: NodeHealth[], sort = ""): Host[] {
  const hosts = new Map<string, Host>(
    records.map((record) => [`${record.cluster} ${record.host}`, { ...record, record }]),
  );
  for (const health of healths) {
    const key = `${health.cluster} ${health.host}`;
    hosts.set(key, { ...health, ...hosts.get(key), health });
  }
  const measure = measures.get(sort);
  return [...hosts.values()].sort((one, other) => (measure ? measure(other) - measure(one) : 0));
}

function Readings({ health: { gpus, readings } }: { health: NodeHealth }) {
  const { gpu_name, driver, hottest_c, ecc, remaps, in_fabric, ports_up } = readings;
  const lines = [
    [driver && `driver ${driver}`, hottest_c !== null && `hottest ${figure(hottest_c)} °C`],
    [ecc && `ECC ${ecc.corrected} fixed, ${ecc.uncorrectable} not`, remaps && `remaps ${remaps}`],
    [in_fabric && `${in_fabric.count} of ${in_fabric.of} in the NVLink fabric`],
    [ports_up && `${ports_up.count} of ${ports_up.of} ports up`],
  ].map((parts) => parts.filter(Boolean).join("; "));
  return (
    <>
      {gpu_name && `${gpus.length} × ${gpu_name}`}
      {lines.filter(Boolean).map((line) => (
        <p key={line} class="muted">
          {line}
        </p>
      ))}
    </>
  );
}

/** The list's order does not depend on health, so a node that is out of order could be far down it. */
function IllHosts({ hosts }: { hosts: Host[] }) {
  const [shown, more] = useFew(hosts.filter(isIll), 12);
  if (shown.length === 0) return null;
  return (
    <p class="notice warning">
      Unhealthy, silent or excluded: {shown.map(({ host }) => host).join(", ")} {more}
    </p>
  );
}

function HostRow({ host: known }: { host: Host }) {
  const { cluster, host, health, record } = known;
  const latest = record?.latest.toSorted((one, other) => Number(other.host_fault) - Number(one.host_fault));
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
      <td>{health && <Readings health={health} />}</td>
      <td data-label="attempts">{whole(record?.attempts ?? 0)}</td>
      <td data-label="arose here">{whole(record?.arose ?? 0)}</td>
      <td data-label="rate">{record?.attempts ? `${(100 * Number(record.rate)).toFixed(1)}%` : "–"}</td>
      <td data-label="host faults">{record?.host_faults ? <strong>{whole(record.host_faults)}</strong> : 0}</td>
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
  const { days, sort } = useCell(address).query;
  const records = useAnswer<HostList>(["projects", project, "hosts"], { days });
  const fleet = useAnswer<NodeList>(
    ["projects", project, "nodes"],
    {},
    { pollsWhile: ({ nodes }) => nodes.length > 0 && nodes.length < 200 },
  );
  const hosts = hostsOf(records.value?.hosts ?? [], fleet.value?.nodes ?? [], sort);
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
            <IllHosts hosts={hosts} />
            <Table heads={["Host", "Health", "Readings", "Attempts", "Arose here", "Rate", "Host faults", "Latest"]}>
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
        about="A failure arose on a host if its diagnosis singles that host out. Host faults are those of a GPU, a node or its network."
      >
        <ProjectChoice none={first} />
        <Choice label="Sort by" name="sort" options={[...measures.keys()]} none="failures that arose" show={spaced} />
        <Choice label="Days" name="days" options={["3", "30", "90"]} none="14" />
      </Head>
      <Shown answer={projects}>{() => project && <OfProject project={project} />}</Shown>
    </>
  );
}
