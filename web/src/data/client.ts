// Asks the service, or in a saved report the answers that were saved with it.

import { cell } from "../cell";
import type { Session } from "./documents";

// Relative, so that a proxy can put the service under any prefix.
export const API = "api/v1/";

interface Saved {
  pipeline: number;
  /** When it was saved, if the pipeline had not ended. */
  running_at: string | null;
  answers: Record<string, unknown>;
}

const savedText = document.getElementById("answers")?.textContent;
export const saved: Saved | null = savedText ? JSON.parse(savedText) : null;

/** In a saved report, time stands still. */
export const now = (): number => (saved?.running_at ? Date.parse(saved.running_at) : Date.now());

/** Undefined until it is known, and null if a token is needed. */
export const session = cell<Session | null | undefined>(saved ? { name: null, role: null } : undefined);

export class Failure extends Error {
  constructor(
    message: string,
    readonly fix: string,
    /** 0 if there was no answer. */
    readonly status: number,
  ) {
    super(message);
  }
}

export const failureOf = (error: unknown): Failure =>
  error instanceof Failure ? error : new Failure(String(error), "reload the page", 0);

interface Options {
  body?: object;
  token?: string;
  signal?: AbortSignal;
}

function savedAnswer(path: string): unknown {
  // A query has + for a space.
  const answer = saved?.answers[decodeURIComponent(path.replaceAll("+", " "))];
  if (answer === undefined) throw new Failure("this file does not hold that", "`meshci serve` has all of it", 404);
  return answer;
}

export async function ask<T>(method: string, path: string, { body, token, signal }: Options = {}): Promise<T> {
  if (saved) return savedAnswer(path) as T;
  // Another site's page cannot send this header, and the service takes no change by cookie without it.
  const headers = { "Meshci-Dashboard": "1", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(API + path, { method, headers, signal, body: body && JSON.stringify(body) }).catch(
    () => null,
  );
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  if (!response || !answer?.detail) {
    const what = response
      ? `the service gave no answer of its own (HTTP ${response.status})`
      : "the service cannot be reached";
    throw new Failure(what, "check your connection, and that `meshci serve` is running", 0);
  }
  if (response.status === 401 && !token) session.set(null);
  throw new Failure(answer.detail, answer.fix ?? "", response.status);
}

/** A cookie whose token has ended is refused once and removed. A public service then answers. */
export async function findSession(): Promise<void> {
  for (let tries = 0; tries < 2; ++tries) {
    try {
      return session.set(await ask<Session>("GET", "session"));
    } catch (error) {
      const { status, message } = failureOf(error);
      if (status !== 401 && status !== 429) throw error;
      session.set(null);
      if (message === "this needs a token") return;
    }
  }
}
