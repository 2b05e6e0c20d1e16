import type { ProbeResult } from "../../data/documents";
import { Section, Table } from "../../parts/layout";
import { Status } from "../../parts/status";
import { figure } from "../../words";

/** The names of an error, of its limit, and of the error that a known fault gives. */
const checks = [
  ["max_err", "tolerance", "guard_err"],
  ["max_kl", "threshold", "guard_kl"],
  ["max_loss_err", "tolerance", "guard_err"],
  ["grad_err", "grad_tolerance", "grad_guard_err"],
  ["grad_norm_err", "grad_norm_tolerance", ""],
] as const;

function Result({ probe: { probe, backend, passed, metrics } }: { probe: ProbeResult }) {
  const made = checks.filter(([error, limit]) => metrics[error] !== undefined && metrics[limit] !== undefined);
  const tabled = new Set<string>(made.flat());
  const times = (name: string, limit: string) => Number(metrics[name]) / Number(metrics[limit]);
  return (
    <div class="card">
      <div class="title">
        <h3>
          {probe} on {backend}
        </h3>
        <Status of={passed ? "passed" : "failed"} />
      </div>
      {made.length > 0 && (
        <Table heads={["Check", "Error", "Limit", "Margin", "Guard"]} kind="bare">
          {made.map(([error, limit, guard]) => (
            <tr key={error}>
              <th scope="row">{error}</th>
              <td data-label="error">{figure(metrics[error], 3)}</td>
              <td data-label="limit">{figure(metrics[limit], 3)}</td>
              <td>
                {times(error, limit) <= 1 ? (
                  <Status of={`${Math.ceil(100 * times(error, limit))}% of the limit`} tone="good" />
                ) : (
                  <Status of={`${figure(times(error, limit), 3)} × the limit`} tone="bad" />
                )}
              </td>
              <td>
                {metrics[guard] !== undefined && `a known fault gives ${figure(times(guard, limit), 3)} × the limit`}
              </td>
            </tr>
          ))}
        </Table>
      )}
      <p class="about">
        {Object.entries(metrics)
          .filter(([name]) => !tabled.has(name))
          .map(([name, value]) => `${name} ${figure(value)}`)
          .join(" · ")}
      </p>
    </div>
  );
}

export function Probes({ probes }: { probes: ProbeResult[] }) {
  return (
    <Section title="Probes">
      {probes.map((probe) => (
        <Result key={JSON.stringify(probe)} probe={probe} />
      ))}
    </Section>
  );
}
