import { useEffect, useRef, useState } from "preact/hooks";
import { type Parts, pathOf, type Query } from "../address";
import { ask, type Failure, failureOf } from "./client";
import { news } from "./news";

export interface Answer<T> {
  /** The last document that came for this path, even if a later try has failed. */
  value?: T;
  failure?: Failure;
}

interface Following<T> {
  /** It is asked again when a job of this pipeline changes, and not only when a pipeline does. */
  pipeline?: number;
  /** It is also asked every few seconds while this holds, for data that changes with no event. */
  pollsWhile?: (value: T) => boolean;
  /** The list that is wanted whole, from all of its pages. */
  allOf?: keyof T;
}

const justAsked = new Map<string, Promise<unknown>>();

/** Many cards want one document at the same moment. A later request is not shared, since it may follow a change. */
function askOnce<T>(path: string): Promise<T> {
  if (justAsked.size === 0) setTimeout(() => justAsked.clear());
  if (!justAsked.has(path)) justAsked.set(path, ask<T>("GET", path));
  return justAsked.get(path) as Promise<T>;
}

/** The path must have a query, such as its limit. */
async function askAll<T>(path: string, list: keyof T, cursor?: unknown): Promise<T> {
  const page = await askOnce<T & { next_cursor?: unknown }>(
    cursor ? `${path}&cursor=${encodeURIComponent(String(cursor))}` : path,
  );
  if (!page.next_cursor) return page;
  const rest = await askAll<T>(path, list, page.next_cursor);
  return { ...rest, [list]: [page[list], rest[list]].flat() };
}

const POLL_MS = 3000;

/** Keeps a document up to date. With no `parts`, it asks nothing. */
export function useAnswer<T>(parts: Parts | null | undefined, query?: Query, following: Following<T> = {}): Answer<T> {
  const path = parts ? pathOf(parts, query) : null;
  const [answer, setAnswer] = useState<Answer<T> & { path?: string }>({});
  const follow = useRef(following);
  follow.current = following;

  useEffect(() => {
    if (path === null) return;
    let value: T | undefined;
    let [isBusy, isStale, isOver] = [false, false, false];

    const load = async (): Promise<void> => {
      isStale = isBusy;
      if (isBusy) return;
      isBusy = true;
      let failure: Failure | undefined;
      try {
        const { allOf } = follow.current;
        value = await (allOf ? askAll<T>(path, allOf) : askOnce<T>(path));
      } catch (error) {
        failure = failureOf(error);
      }
      isBusy = false;
      if (isOver) return;
      setAnswer({ path, value, failure });
      if (isStale) await load();
    };

    void load();
    const poll = setInterval(() => {
      if (value && !isBusy && !document.hidden && follow.current.pollsWhile?.(value)) void load();
    }, POLL_MS);
    const unwatch = news.watch(({ of }) => {
      if (of === "all" || of.has(follow.current.pipeline ?? 0)) void load();
    });
    return () => {
      isOver = true;
      clearInterval(poll);
      unwatch();
    };
  }, [path]);

  return answer.path === path ? answer : {};
}
