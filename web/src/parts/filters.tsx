// Each of these keeps its value in the URL.

import { address, amend, countIn, go } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import { saved } from "../data/client";
import type { BranchList, ProjectList } from "../data/documents";
import { type Line, lineName, lineOf, useLineForMenu } from "../data/lines";
import { distinct, spaced } from "../words";
import { Field } from "./layout";

interface ChoiceProps {
  label: string;
  name: string;
  /** Undefined until they are known. Numbers only suggest some, and the address may have any other. */
  options?: readonly string[];
  /** The value that is shown while the URL names none. */
  none?: string;
  show?: (option: string) => string;
  onChoose?: (option: string) => void;
}

export function Choice({ label, name, options, none = "all", show = String, onChoose }: ChoiceProps) {
  const value = useCell(address).query[name] ?? "";
  const choose = onChoose ?? ((option) => amend({ [name]: option, cursor: null }));
  const others = value && !options?.includes(value) ? [value] : [];
  const isUnknown = options && others.length > 0 && !(countIn(value) && countIn(options.at(-1)));
  return (
    <>
      <label>
        <span>{label}</span>
        <select value={value} onChange={(event) => choose(event.currentTarget.value)}>
          <option value="">{none}</option>
          {[...others, ...(options ?? [])].map((option) => (
            <option key={option} value={option}>
              {show(option)}
            </option>
          ))}
        </select>
      </label>
      {isUnknown && (
        <strong class="unknown" role="alert">
          There is no “{value}” to choose here.
        </strong>
      )}
    </>
  );
}

export function StatusChoice({ options, none }: { options: readonly string[]; none?: string }) {
  return <Choice label="Status" name="status" options={options} none={none} show={spaced} />;
}

export function NameFilter() {
  const value = useCell(address).query.job ?? "";
  return (
    <Field
      label="Job"
      type="search"
      placeholder="part of a name"
      value={value}
      onInput={(event) => amend({ job: event.currentTarget.value })}
    />
  );
}

export const hasName = (name: string, part = ""): boolean => name.toLowerCase().includes(part.trim().toLowerCase());

/** Shows nothing while there is only one choice. */
export function LineChoice({ line, view }: { line: Line; view: string }) {
  const lines = useAnswer<BranchList>(saved ? null : ["branches"]).value?.branches ?? [];
  const names = lines.map(lineName);
  useLineForMenu(line);
  if (lines.length < 2) return null;
  const choose = (index: number) => go([view], lineOf(lines[index] ?? line));
  return (
    <label>
      <span>Branch</span>
      <select value={lineName(line)} onChange={(event) => choose(event.currentTarget.selectedIndex)}>
        {[...new Set([...names, lineName(line)])].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}

export const useProjects = () => useAnswer<ProjectList>(["projects"]);

export function ProjectChoice({ none }: { none?: string }) {
  const names = distinct(useProjects().value?.projects.map(({ name }) => name) ?? []);
  const choose = (project: string) => go(address.get().parts, { project });
  return names.length < 2 ? null : (
    <Choice label="Project" name="project" options={names} none={none} onChoose={choose} />
  );
}
