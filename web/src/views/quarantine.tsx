import { address, countIn } from "../address";
import { useCell } from "../cell";
import { useAnswer } from "../data/answer";
import type { QuarantinePage } from "../data/documents";
import { Lift } from "../parts/actions";
import { Choice, ProjectChoice } from "../parts/filters";
import { Head, Pager, Table } from "../parts/layout";
import { Outside } from "../parts/links";
import { Empty, Shown } from "../parts/states";
import { Status } from "../parts/status";
import { day } from "../words";

export function Quarantines() {
  const { project, show, cursor: cursorText } = useCell(address).query;
  const cursor = countIn(cursorText);
  const answer = useAnswer<QuarantinePage>(["quarantines"], { project, all: show === "all", cursor });
  return (
    <>
      <Head title="Quarantine" about="Known failures, which turn no pipeline red">
        <ProjectChoice />
        <Choice label="Show" name="show" options={["all"]} none="active" />
      </Head>
      <Shown answer={answer}>
        {({ quarantines, next_cursor }) =>
          quarantines.length === 0 ? (
            <Empty title="Nothing is in quarantine">
              To put up with a failure while it is being fixed, choose Quarantine on its job or incident.
            </Empty>
          ) : (
            <>
              <Table heads={["Job", "Status", "Reason and failure", "Owner", "From", "Until", "Action"]}>
                {quarantines.map((one) => (
                  <tr key={one.id}>
                    <th scope="row">{one.job}</th>
                    <td>
                      <Status of={one.status ?? "active"} />
                    </td>
                    <td class="wide">
                      {one.reason} <Outside url={one.link} />
                      <p class="muted">{one.summary}</p>
                    </td>
                    <td>{one.owner}</td>
                    <td data-label="from">{day(one.created_at)}</td>
                    <td data-label="until">{day(one.lifted_at ?? one.expires_at)}</td>
                    <td>{one.status === "active" && <Lift quarantine={one} />}</td>
                  </tr>
                ))}
              </Table>
              <Pager cursor={cursor} next={next_cursor} />
            </>
          )
        }
      </Shown>
    </>
  );
}
