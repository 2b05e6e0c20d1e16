// Which project, scope and branch the reader is looking at.

import { useEffect } from "preact/hooks";
import { address, type Query } from "../address";
import { cell, useCell } from "../cell";
import { place } from "../place";
import type { Branch } from "./documents";

/** A project's scope on one branch, which has a history of its own. */
export type Line = Pick<Branch, "project" | "scope" | "branch">;

export const lineFields = ["project", "scope", "branch"] as const;

export const lineOf = ({ project, scope, branch }: Line): Line => ({ project, scope, branch });

export const lineName = ({ project, scope, branch }: Line): string => `${project} ${scope}${branch && ` on ${branch}`}`;

/** Whether `line` has all that `some` names. */
export const isPartOf = (some: Partial<Line>, line: Partial<Line>): boolean =>
  lineFields.every((field) => some[field] === undefined || some[field] === line[field]);

/** The project, scope and branch that the URL names. The service takes the rest from the latest night. */
export function useAskedLine(): Query & Partial<Line> {
  const { project, scope, branch } = useCell(address).query;
  return { project, scope, branch };
}

/** That of the pipeline on the page. */
export const shownLine = cell<Line | null>(null);

const chosenLine = cell<Partial<Line>>(place.get().line ?? {});
const keepChoice = () => Object.assign(place.get(), { line: chosenLine.get() });
chosenLine.watch(keepChoice);
place.watch(keepChoice);

/** To name only a part of the chosen line, such as its project, keeps the rest. */
const withChosen = (line: Partial<Line>): Partial<Line> => (isPartOf(line, chosenLine.get()) ? chosenLine.get() : line);

export const chooseLine = (line: Partial<Line>): void => chosenLine.set(withChosen(line));

/** What the menu's links name. */
export function useMenuLine(): Partial<Line> {
  useCell(chosenLine);
  return withChosen(useAskedLine());
}

const firstPage = address.get().parts.join("/");

/**
 * A view of the latest nights chooses their line for the menu. So does a pipeline that the reader was sent to, but not
 * one that they opened on their way. Only a regular pipeline's branch has nights.
 */
export function useLineForMenu({ project, scope, branch, purpose }: Line & { purpose?: string }): void {
  useEffect(() => {
    const { parts } = address.get();
    const wasSent = parts.join("/") === firstPage && !chosenLine.get().project;
    if (purpose === "regular" && (parts.length <= 1 || wasSent)) chooseLine({ project, scope, branch });
    else if (purpose && wasSent) chooseLine({ project });
    shownLine.set({ project, scope, branch });
    return () => shownLine.set(null);
  }, [project, scope, branch, purpose]);
}
