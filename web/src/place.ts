// What the reader had scrolled to and opened in each entry of the browser's history, so that Back returns there.

import { cell, remembered } from "./cell";

interface Place {
  /** How far the page was scrolled, and the link that had the focus, as one of those with its address. */
  page?: { top: number; link?: { href: string; index: number } };
  grid?: { top: number; left: number };
  /** A line in view, and its height in the log's box. */
  log?: { line: number; offset: number };
  /** The menu's project, scope and branch. */
  line?: Partial<Record<string, string>>;
  /** Lists that were opened in full. */
  opened?: string[];
}

const MOST_ENTRIES = 100;
const RESTORE_MS = 30_000;
const INPUTS = ["wheel", "touchstart", "pointerdown", "keydown"];

// Browsers limit how often an entry's state may be written, so it holds only a key to these.
const stored = remembered("places", "sessionStorage");
const places = new Map<string, Place>(JSON.parse(stored.get() || "[]"));
let isRestoring = false;

function enter(): Place {
  if (!history.state) history.replaceState(Math.random().toString(36), "");
  const place = places.get(history.state) ?? {};
  places.delete(history.state);
  places.set(history.state, place);
  for (const oldest of [...places.keys()].slice(0, -MOST_ENTRIES)) places.delete(oldest);
  return place;
}

/** The current entry's. Views write into it, and read it when they are first drawn. */
export const place = cell(enter());

const linksTo = (href: string) =>
  [...document.querySelectorAll<HTMLAnchorElement>("main a")].filter((link) => link.href === href);

function leave(): void {
  if (isRestoring) return;
  const focused = document.activeElement;
  const link =
    focused instanceof HTMLAnchorElement
      ? { href: focused.href, index: linksTo(focused.href).indexOf(focused) }
      : undefined;
  place.get().page = { top: scrollY, link };
}

/** A view loads in pieces, so the page is put back each time that it grows, until the reader or the result ends that. */
export function restorePage(): (() => void) | undefined {
  const { page } = place.get();
  if (!page) return;
  const growth = new ResizeObserver(() => {
    scrollTo(0, page.top);
    if (page.link) linksTo(page.link.href)[page.link.index]?.focus({ preventScroll: true });
  });
  const limit = setTimeout(stop, RESTORE_MS);
  function stop(): void {
    isRestoring = false;
    growth.disconnect();
    clearTimeout(limit);
    for (const input of INPUTS) removeEventListener(input, stop, true);
  }
  isRestoring = true;
  growth.observe(document.body);
  for (const input of INPUTS) addEventListener(input, stop, { capture: true, passive: true });
  return stop;
}

// The browser would restore the place before the view has loaded, when the page is still too short.
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  leave();
  place.set(enter());
});
// A link to the present address would replace its entry and lose the key, and Firefox does not tell of that.
addEventListener("click", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (isPlain && (event.target as Element).closest("a")?.href === location.href) event.preventDefault();
});
addEventListener("pagehide", () => {
  leave();
  stored.set(JSON.stringify([...places]));
});
