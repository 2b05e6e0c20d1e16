import { useLayoutEffect, useState } from "preact/hooks";

/** A value that several components share. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
  watch(listener: (value: T) => void): () => void;
}

export function cell<T>(value: T): Cell<T> {
  const listeners = new Set<(value: T) => void>();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of [...listeners]) listener(value);
    },
    watch(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useCell<T>(shared: Cell<T>): T {
  const [, show] = useState(shared.get());
  useLayoutEffect(() => {
    show(shared.get());
    return shared.watch(show);
  }, [shared]);
  return shared.get();
}

/** A cell that is kept for this browser or only this tab, where the browser allows that. */
export function remembered(name: string, storage: "localStorage" | "sessionStorage" = "localStorage"): Cell<string> {
  const made = cell("");
  const key = `meshci-${name}`;
  try {
    made.set(window[storage].getItem(key) ?? "");
    made.watch((value) => (value ? window[storage].setItem(key, value) : window[storage].removeItem(key)));
  } catch {
    // Storage is turned off.
  }
  return made;
}
