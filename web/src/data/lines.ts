// Which project, scope and branch the reader is looking at.

import { useEffect } from "preact/hooks";
import { address, type Query } from "../address";
import { cell, useCell } from "../cell";
import type { Branch } from "./documents";

/** A project's scope on one branch, which has a history of its own. */
export type Line = Pick<Branch, "project" | "scope" | "branch">;

export const lineOf = ({ project, scope, branch }: Line): Line => ({ project, scope, branch });

export const lineName = ({ project, scope, branch }: Line): string => `${project} ${scope}${branch && ` on ${branch}`}`;

/** The project, scope and branch that the URL names. The service takes the rest from the latest night. */
export function useAskedLine(): Query & Partial<Line> {
  const { project, scope, branch } = useCell(address).query;
  return { project, scope, branch };
}

/** The project, scope and branch of the pipeline on the page. The menu's links keep them. */
export const shownLine = cell<Partial<Line> | null>(null);

export function useLineForMenu({ project, scope, branch, purpose }: Line & { purpose?: string }): void {
  useEffect(() => {
    // A pull request's branch has no nights.
    shownLine.set(
      purpose === "pull_request" || purpose === "comparison" ? { project, scope } : { project, scope, branch },
    );
    return () => shownLine.set(null);
  }, [project, scope, branch, purpose]);
}
