import type { Shift } from "../data/documents";
import { metricName, move } from "../words";
import { Bisect } from "./actions";
import { Fact } from "./layout";
import { Link, trendsHref, When } from "./links";
import { Mark } from "./status";
import { ContrastLine, CulpritLine, SuspectCommits } from "./suspects";

/** A change in one metric of one job, as seen from `pipeline`. */
export function ChangeItem({ change, pipeline }: { change: Shift; pipeline: number }) {
  const { job, metric, kind, worse, from, to, culprit } = change;
  return (
    <li>
      <Mark tone={!worse ? "good" : kind === "confirmed" ? "bad" : "warning"} />
      <div>
        {worse && !culprit && kind !== "drift" && (
          <Bisect pipeline={pipeline} job={job} good={from} bad={to} metric={metric} />
        )}
        <Link to={trendsHref(pipeline, job)} class="name">
          {job}
        </Link>{" "}
        <span class="muted">{change.owner}</span> {kind !== "confirmed" && <span class="tag">{kind}</span>}
        <p>
          {metricName(metric)}: <strong>{move(change.before, change.after)}</strong>
        </p>
        <dl class="facts">
          <Fact name={kind === "drift" ? "Until" : "Since"}>
            <When at={to} />
          </Fact>
          <Fact name={culprit ? "Culprit" : worse ? "Suspects" : "Commits"}>
            {culprit ? (
              <CulpritLine culprit={culprit} />
            ) : (
              <SuspectCommits from={from} to={to} jobs={[change.job]} known={change.suspects} />
            )}
          </Fact>
          {change.what_changed && (
            <Fact name="Changed">
              <ContrastLine contrast={change.what_changed} />
            </Fact>
          )}
        </dl>
      </div>
    </li>
  );
}
