import { useAnswer } from "../data/answer";
import { saved } from "../data/client";
import type { IncidentList, IssueLink } from "../data/documents";
import { Outside } from "./links";

export function Issue({ of: { number, url } }: { of: IssueLink }) {
  return <Outside url={url} label={`issue #${number}`} />;
}

/** The issue of a pipeline's failure. It is null if there is none, or if that is not yet known. */
export function useIssue(pipeline: number, signature: string | undefined): IssueLink | null {
  const { value } = useAnswer<IncidentList>(signature && !saved ? ["pipelines", pipeline, "incidents"] : null);
  return value?.incidents.find((one) => one.signature === signature)?.issue ?? null;
}
