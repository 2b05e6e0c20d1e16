import type { IssueLink } from "../data/documents";
import { Outside } from "./links";

export function Issue({ of: { number, url } }: { of: IssueLink }) {
  return <Outside url={url} label={`issue #${number}`} />;
}
