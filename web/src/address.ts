// Where the reader is. It is all in the URL's fragment, so that any view can be pasted, and works from a file too.

import { cell } from "./cell";

export type Parts = readonly (string | number)[];
export type Query = Readonly<Record<string, string | string[] | number | boolean | null | undefined>>;

export interface Address {
  parts: string[];
  query: Partial<Record<string, string>>;
  /** A name that the query has more than once. */
  repeated?: string;
}

// A pipeline that ran at a tag or a bare commit has the empty branch.
const isGiven = ([name, value]: [string, Query[string]]): boolean =>
  value != null && value !== false && (value !== "" || name === "branch");

export function pathOf(parts: Parts, query: Query = {}): string {
  const given = Object.entries(query).filter(isGiven);
  const search = new URLSearchParams(
    given.flatMap(([name, value]) => [value].flat().map((one) => [name, String(one)])),
  ).toString();
  return parts.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

export const href = (parts: Parts, query?: Query): string => `#/${pathOf(parts, query)}`;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function current(): Address {
  const [path = "", ...search] = location.hash.slice(1).split("?");
  const given = [...new URLSearchParams(search.join("?"))].filter(isGiven);
  return {
    parts: path.split("/").filter(Boolean).map(decoded),
    query: Object.fromEntries(given),
    repeated: given.map(([name]) => name).find((name, index, names) => names.indexOf(name) < index),
  };
}

export const address = cell(current());
addEventListener("hashchange", () => address.set(current()));

export const amended = (changes: Query): string => href(address.get().parts, { ...address.get().query, ...changes });

/** Changing a filter adds no history entry, so Back does not stop at it. */
export function amend(changes: Query): void {
  history.replaceState(history.state, "", amended(changes));
  address.set(current());
}

export function go(parts: Parts, query?: Query): void {
  location.hash = href(parts, query);
}

/** Reads a whole number that is at least 1, or `least`. Any other text counts as absent. */
export function countIn(text: string | undefined, least = 1): number | undefined {
  return text && /^\d{1,15}$/.test(text) && Number(text) >= least ? Number(text) : undefined;
}
