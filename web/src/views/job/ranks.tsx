// Who failed first, and who followed.

import { useAnswer } from "../../data/answer";
import type { RankEnd, Ranks } from "../../data/documents";
import type { Place } from "../../parts/evidence";
import { Section, useFew } from "../../parts/layout";
import { logHref } from "../../parts/links";
import { Shown } from "../../parts/states";
import { duration } from "../../words";

/** The ranks at fault come first, and then those that followed them. */
const fates: Record<RankEnd["fate"], { sign: string; words: string }> = {
  at_fault: { sign: "!", words: "at fault" },
  failed: { sign: "×", words: "failed" },
  lost: { sign: "?", words: "lost, with no exit" },
  stopped: { sign: "–", words: "stopped by meshci" },
  running: { sign: "…", words: "running" },
  waiting: { sign: "·", words: "not started" },
  passed: { sign: "ok", words: "exited 0" },
};

/** "0–3, 6" */
function spans(ranks: number[]): string {
  const has = new Set(ranks);
  const ends = ranks.filter((rank) => !has.has(rank + 1));
  return ranks
    .filter((rank) => !has.has(rank - 1))
    .map((first, index) => (first === ends[index] ? first : `${first}–${ends[index]}`))
    .join(", ");
}

function endOf({ exit, exit_of_node, state, activity }: RankEnd): string {
  const seen = state && `it ${activity}${state.stack[0] ? ` in ${state.stack[0]}` : ""}`;
  return [seen, exit && (exit_of_node ? `its node's launcher ${exit}` : exit)].filter(Boolean).join("; ");
}

function Story({ ranks }: { ranks: RankEnd[] }) {
  const alike = new Map<string, RankEnd[]>();
  for (const rank of ranks) {
    const key = `${rank.fate} ${endOf(rank)}`;
    if (!alike.get(key)?.push(rank)) alike.set(key, [rank]);
  }
  const groups = [...alike.values()].map((some) => ({
    first: some[0] as RankEnd,
    numbers: some.map(({ rank }) => rank),
    after: Math.min(...some.map(({ after_s }) => Number(after_s ?? "Infinity"))),
  }));
  const place = ({ first }: (typeof groups)[number]) => Object.keys(fates).indexOf(first.fate);
  const [shown, more] = useFew(
    groups.sort((one, other) => place(one) - place(other) || one.after - other.after),
    8,
  );
  return (
    <ul class="story">
      {shown.map(({ first, numbers, after }) => (
        <li key={first.rank}>
          <span class={`rank ${first.fate}`} aria-hidden="true">
            {fates[first.fate].sign}
          </span>
          <p>
            <strong>
              {numbers.length > 1 ? "Ranks" : "Rank"} {spans(numbers)}
            </strong>{" "}
            {fates[first.fate].words}
            {first.fate !== "passed" && endOf(first) && `: ${endOf(first)}`}
            {Number.isFinite(after) && (
              <span class="muted">{after <= 0 ? ", the first to end" : `, ${duration(after)} after the first`}</span>
            )}
          </p>
        </li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

const peakOf = ({ peak_allocated_gib }: RankEnd) =>
  peak_allocated_gib === null ? "" : `${Number(peak_allocated_gib).toFixed(2)} GiB`;

function Memory({ ranks }: { ranks: RankEnd[] }) {
  const measured = ranks
    .filter(peakOf)
    .sort((one, other) => Number(other.peak_allocated_gib) - Number(one.peak_allocated_gib));
  const [most, least] = [measured[0], measured.at(-1)];
  if (!most || !least) return null;
  return (
    <p>
      Peak GPU memory in tensors: <strong>{peakOf(most)}</strong> on rank {most.rank}.
      {peakOf(least) !== peakOf(most) && (
        <span class="muted">
          {" "}
          The lowest peak is {peakOf(least)}, on rank {least.rank}.
        </span>
      )}
    </p>
  );
}

export function RankMap({ place, isLive }: { place: Place; isLive: boolean }) {
  const { pipeline, job, attempt } = place;
  const answer = useAnswer<Ranks>(
    ["pipelines", pipeline, "jobs", job, "ranks"],
    { attempt },
    { pipeline, pollsWhile: () => isLive },
  );
  return (
    <Section title="Ranks">
      <Shown answer={answer}>
        {({ nodes }) => (
          <div class="card">
            <Story ranks={nodes.flatMap(({ ranks }) => ranks)} />
            <Memory ranks={nodes.flatMap(({ ranks }) => ranks)} />
            <div class="nodes">
              {nodes.map(({ node, host, ranks }) => (
                <div key={node}>
                  <span class="muted">{host ?? `node ${node}`}</span>
                  <div>
                    {ranks.map((one) => {
                      const words = [
                        `Rank ${one.rank}: ${fates[one.fate].words}`,
                        endOf(one),
                        peakOf(one) && `peak ${peakOf(one)}`,
                      ]
                        .filter(Boolean)
                        .join("; ");
                      return (
                        <a
                          key={one.rank}
                          class={`rank ${one.fate}`}
                          href={logHref(pipeline, job, { attempt, rank: one.rank })}
                          title={words}
                          aria-label={words}
                        >
                          {one.rank}
                          {one.fate !== "passed" && <b>{fates[one.fate].sign}</b>}
                        </a>
                      );
                    })}
                  </div>
                </div>
              ))}
            </div>
          </div>
        )}
      </Shown>
    </Section>
  );
}
