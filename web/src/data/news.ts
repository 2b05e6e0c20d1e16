// Listens to the service's stream of events, and tracks whether it is connected.

import { cell } from "../cell";
import { API, findSession } from "./client";

const GATHER_MS = 500;
const RETRY_MS = 3000;

/** The pipelines whose jobs have changed, or "all" when anything may have. */
export const news = cell<{ of: ReadonlySet<number> | "all" }>({ of: "all" });
export const isConnected = cell(true);

export const refreshAll = (): void => news.set({ of: "all" });

/** Returns a function that stops it. A hidden tab closes its connection, since a browser has only six for a host. */
export function listen(): () => void {
  let source: EventSource | undefined;
  let gathered: Set<number> | "all" | undefined;
  let retry: number | undefined;
  let hasMissed = false;

  function gather(pipeline?: number): void {
    if (!gathered) {
      setTimeout(() => {
        news.set({ of: gathered ?? "all" });
        gathered = undefined;
      }, GATHER_MS);
    }
    gathered = pipeline === undefined || gathered === "all" ? "all" : (gathered ?? new Set<number>()).add(pipeline);
  }

  function close(): void {
    hasMissed ||= source !== undefined;
    source?.close();
    clearTimeout(retry);
  }

  function open(): void {
    close();
    hasMissed ||= document.hidden;
    if (document.hidden) return;
    source = new EventSource(`${API}events?changes=true`);
    source.addEventListener("open", () => {
      isConnected.set(true);
      if (hasMissed) refreshAll();
      hasMissed = false;
    });
    source.addEventListener("pipeline", () => gather());
    source.addEventListener("change", () => gather());
    source.addEventListener("job", (event) => gather(JSON.parse(event.data).pipeline));
    // A browser does not try again after a proxy's error, and does not tell that from a token that has ended.
    source.addEventListener("error", () => {
      close();
      isConnected.set(false);
      retry = window.setTimeout(open, RETRY_MS);
      findSession().catch(() => {});
    });
  }

  open();
  document.addEventListener("visibilitychange", open);
  return () => {
    close();
    isConnected.set(true);
    document.removeEventListener("visibilitychange", open);
  };
}
