// The files and functions of its own tree that an attempt ran.

import { useAnswer } from "../../data/answer";
import type { Code, ImportedFile } from "../../data/documents";
import type { Place } from "../../parts/evidence";
import { Section, Table, useFew } from "../../parts/layout";
import { counted } from "../../words";

function Functions({ file }: { file: ImportedFile }) {
  const [shown, more] = useFew(file.functions, 3);
  if (!file.knows_functions) return <span class="muted">unknown</span>;
  if (shown.length === 0) return <span class="muted">only imported</span>;
  return (
    <>
      <code>{shown.join(", ")}</code> {more}
    </>
  );
}

export function CodeThatRan({ place }: { place: Place }) {
  const code = useAnswer<Code>(["pipelines", place.pipeline, "jobs", place.job, "code"], {
    attempt: place.attempt,
  }).value;
  const files = Object.entries(code?.imported ?? {}).sort(([, a], [, b]) => b.functions.length - a.functions.length);
  const rows = [
    ...files.map(([path, file]) => ({ path, use: <Functions file={file} /> })),
    ...(code?.opened ?? []).map((path) => ({ path, use: <span class="muted">opened</span> })),
    ...(code?.listed ?? []).map((path) => ({ path: `${path}/`, use: <span class="muted">listed</span> })),
  ];
  const [shown, more] = useFew(rows, 5);
  if (!code?.recorded || (rows.length === 0 && code.gap === "no_python")) return null;
  const functions = files.reduce((sum, [, file]) => sum + file.functions.length, 0);
  const knowsAll = files.every(([, file]) => file.knows_functions);
  return (
    <Section title="Code that it ran">
      <p class="about">
        It imported {counted(files.length, "file")} of the tree
        {knowsAll && `, and ran ${counted(functions, "function")}`}.
      </p>
      {code.why_incomplete && <p class="notice warning">{code.why_incomplete} So it may have run more than this.</p>}
      {shown.length > 0 && (
        <Table heads={["File", "What ran"]}>
          {shown.map(({ path, use }) => (
            <tr key={path}>
              <th scope="row">{path}</th>
              <td>{use}</td>
            </tr>
          ))}
        </Table>
      )}
      {more}
    </Section>
  );
}
