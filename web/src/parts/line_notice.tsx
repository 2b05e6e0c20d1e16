import { useEffect } from "preact/hooks";
import { amended } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import { saved } from "../data/client";
import type { BranchList, ProjectList } from "../data/documents";
import { chooseLine, isPartOf, lineFields, lineName, shownLine, useAskedLine } from "../data/lines";

/** Says so if the address's project, scope or branch does not exist, or is not the page's. Otherwise it is chosen. */
export function LineNotice() {
  const asked = useAskedLine();
  const shown = useCell(shownLine);
  const named = lineFields.filter((field) => asked[field] !== undefined);
  const mustAsk = named.length > 0 && !saved;
  const branches = useAnswer<BranchList>(mustAsk ? ["branches"] : null).value?.branches;
  const projects = useAnswer<ProjectList>(mustAsk ? ["projects"] : null).value?.projects;
  const known = branches && projects && [...branches, ...projects.map(({ name }) => ({ project: name }))];
  const exists = known?.some((line) => isPartOf(asked, line));
  const { project, scope, branch } = asked;
  useEffect(() => {
    if (exists) chooseLine({ project, scope, branch });
  }, [exists, project, scope, branch]);

  const isWrong = shown ? !isPartOf(asked, shown) : exists === false;
  if (!isWrong) return null;
  const words = named.map((field) => `${field} “${asked[field]}”`).join(", ");
  return (
    <p class="notice warning" role="alert">
      The address names {words}, {shown ? `but this page is of ${lineName(shown)}` : "of which no night has run"}.{" "}
      <a href={amended({ project: null, scope: null, branch: null })}>Leave that out</a>.
    </p>
  );
}
