// Jobs by nights. Only the rows near the window are drawn.

import type { TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { href } from "../../address";
import type { Excused, JobNights, Night } from "../../data/documents";
import { causeName, families, familyOf, otherFamily } from "../../parts/causes";
import { jobHref } from "../../parts/links";
import { endingName } from "../../parts/status";
import { place } from "../../place";
import { counted, day, moment, short } from "../../words";

export type Row = JobNights | { group: string; size: number };

const ROW_PX = 28; // As in the style sheet.
const SPARE_ROWS = 10;

const retried = { key: "retried", letter: "R", name: "Passed on retry" };
const passed = { key: "passed", letter: "·", name: "Passed" };
const blocked = { key: "blocked", letter: "B", name: "Blocked" };
const outlined = { key: "code excused", letter: "C", name: "Allowed or in quarantine" };
const unrun = { key: "unrun", letter: "–", name: "Not finished" };

function lookOf(cell: string, excused: Excused | null): { key: string; letter: string; words: string } {
  const [status = "", category] = cell.split(":");
  const cause = causeName(category ?? "unknown");
  if (status === "failed") {
    const { key, letter } = familyOf(category ?? "");
    return { key: excused ? `${key} excused` : key, letter, words: `${endingName({ status, excused })}, ${cause}` };
  }
  if (status === "blocked") return { ...blocked, words: endingName({ status, excused }) };
  if (status === "passed" && category) return { ...retried, words: `passed on retry, after ${cause}` };
  return { ...(status === "passed" ? passed : unrun), words: status };
}

export function Key() {
  return (
    <ul class="key">
      {[passed, retried, ...families, otherFamily, outlined, blocked, unrun].map(({ key, letter, name }) => (
        <li key={key}>
          <span class={`cell ${key}`}>{letter}</span> {name}
        </li>
      ))}
    </ul>
  );
}

const arrows: Partial<Record<string, [down: number, right: number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Tab visits each job's name, and the arrows its cells. */
function moveFocus(event: TargetedKeyboardEvent<HTMLTableElement>): void {
  const from = (event.target as HTMLElement).closest<HTMLTableCellElement>("td, th");
  const [down, right] = arrows[event.key] ?? [];
  if (!from || down === undefined || right === undefined || event.altKey || event.metaKey) return;
  let [row, column] = [from.closest("tr")?.rowIndex ?? 0, from.cellIndex];
  const { rows } = event.currentTarget;
  do {
    [row, column] = [row + down, column + right];
    const link = rows[row]?.cells[column]?.querySelector("a");
    if (link) {
      event.preventDefault();
      link.focus();
      return;
    }
  } while (rows[row] && (down !== 0 || rows[row]?.cells[column]));
}

function JobRow({ job, nights, days, index }: { job: JobNights; nights: Night[]; days: string[]; index: number }) {
  const hrefAt = (night: number) => {
    const pipeline = nights[night]?.pipeline ?? 0;
    return jobHref(pipeline, job.earlier_names[pipeline] ?? job.name);
  };
  return (
    <tr aria-rowindex={index}>
      <th scope="row">
        <a
          href={hrefAt(job.cells.findIndex(Boolean))}
          title={`${job.name}, on ${job.cluster}${job.owner && `, of ${job.owner}`}`}
        >
          {job.name}
        </a>
      </th>
      {job.cells.map((cell, night) => {
        const look = cell && lookOf(cell, job.excused[nights[night]?.pipeline ?? 0] ?? null);
        const label = look ? `${days[night]}: ${look.words}` : "";
        return (
          <td key={nights[night]?.pipeline}>
            {look && (
              <a class={`cell ${look.key}`} href={hrefAt(night)} title={label} aria-label={label} tabIndex={-1}>
                {look.letter}
              </a>
            )}
          </td>
        );
      })}
      <td />
    </tr>
  );
}

export function Grid({ nights, rows }: { nights: Night[]; rows: Row[] }) {
  const box = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(Math.floor((place.get().grid?.top ?? 0) / ROW_PX));
  useLayoutEffect(() => box.current?.scrollTo(place.get().grid ?? {}), []);
  const notePlace = () => {
    const { scrollTop = 0, scrollLeft = 0 } = box.current ?? {};
    place.get().grid = { top: scrollTop, left: scrollLeft };
    setTop(Math.floor(scrollTop / ROW_PX));
  };
  const count = Math.ceil(Math.max(innerHeight, screen.height) / ROW_PX) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, rows.length - count));
  const days = nights.map(({ time }) => day(time));
  const monthOf = (night: number) => days[night]?.split(" ")[1];
  const gap = (lines: number) => lines > 0 && <tr style={{ height: `${lines * ROW_PX}px` }} />;
  return (
    <div ref={box} class="card grid" onScroll={notePlace}>
      <table aria-label="Jobs by nights" aria-rowcount={rows.length + 1} onKeyDown={moveFocus}>
        <thead>
          <tr aria-rowindex={1}>
            <th scope="col">Job</th>
            {nights.map(({ pipeline, time, commit, status }, night) => (
              <th key={pipeline} scope="col">
                <a
                  href={href(["morning", pipeline])}
                  title={`${moment(time)}, ${short(commit)}: ${status}`}
                  tabIndex={-1}
                >
                  <small>{monthOf(night) === monthOf(night - 1) ? "\u00a0" : monthOf(night)}</small>
                  {new Date(time).getDate()}
                </a>
              </th>
            ))}
            <td />
          </tr>
        </thead>
        <tbody>
          {gap(first)}
          {rows.slice(first, first + count).map((row, index) =>
            "group" in row ? (
              <tr key={row.group} class="group" aria-rowindex={first + index + 2}>
                <th scope="row">
                  {row.group} <span class="muted">{counted(row.size, "job")}</span>
                </th>
                <td colSpan={nights.length + 1} />
              </tr>
            ) : (
              <JobRow
                key={[row.recipe, row.variant, row.cluster].join()}
                job={row}
                nights={nights}
                days={days}
                index={first + index + 2}
              />
            ),
          )}
          {gap(rows.length - first - count)}
        </tbody>
      </table>
    </div>
  );
}
