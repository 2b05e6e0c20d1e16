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
    const stop = new AbortController();
    let value: T | undefined;
    let [isBusy, isStale] = [false, false];

    const load = async (): Promise<void> => {
      isStale = isBusy;
      if (isBusy) return;
      isBusy = true;
      let failure: Failure | undefined;
      try {
        value = await ask<T>("GET", path, { signal: stop.signal });
      } catch (error) {
        failure = failureOf(error);
      }
      isBusy = false;
      if (stop.signal.aborted) return;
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
      stop.abort();
      clearInterval(poll);
      unwatch();
    };
  }, [path]);

  return answer.path === path ? answer : {};
}
