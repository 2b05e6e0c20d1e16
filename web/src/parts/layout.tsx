import type { ComponentChildren, ComponentProps } from "preact";
import { useEffect, useState } from "preact/hooks";
import { amended } from "../address";
import { place } from "../place";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · meshci`;
  }, [title]);
}

interface HeadProps {
  title: string;
  status?: ComponentChildren;
  about?: ComponentChildren;
  /** Its filters and actions. */
  children?: ComponentChildren;
}

export function Head({ title, status, about, children }: HeadProps) {
  useTitle(title);
  return (
    <div class="head">
      <div>
        <div class="title">
          <h1>{title}</h1>
          {status}
        </div>
        {about && <p class="about">{about}</p>}
      </div>
      {children && <div class="controls">{children}</div>}
    </div>
  );
}

export function Section({ title, count, children }: { title: string; count?: number; children: ComponentChildren }) {
  return (
    <section>
      <h2>
        {title} {count !== undefined && <span class="count">{count}</span>}
      </h2>
      {children}
    </section>
  );
}

/** One row of a `dl.facts`. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Field({ label, ...input }: { label: string } & ComponentProps<"input">) {
  return (
    <label>
      <span>{label}</span>
      <input {...input} />
    </label>
  );
}

/** On a phone each row is a card, in which a cell's `data-label` stands for its column's head. */
export function Table({ heads, kind = "", children }: { heads: string[]; kind?: string; children: ComponentChildren }) {
  return (
    <table class={`list ${kind}`}>
      <thead>
        <tr>
          {heads.map((head) => (
            <th key={head} scope="col">
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** Whether the reader has opened the list of that name, now or before they left and came back. */
function useOpened(name: string): [boolean, open: () => void] {
  const [isOpen, setOpen] = useState(false);
  const open = () => {
    place.get().opened = [...(place.get().opened ?? []), name];
    setOpen(true);
  };
  return [isOpen || Boolean(place.get().opened?.includes(name)), open];
}

/** The first few, and a button for the rest. */
export function useFew<T>(items: readonly T[], few: number): [readonly T[], ComponentChildren] {
  // A list is known by how its first hidden item begins.
  const [isOpen, open] = useOpened(JSON.stringify([few, items[few]]).slice(0, 200));
  if (isOpen || items.length <= few + 1) return [items, null];
  const more = (
    <button type="button" class="plain" onClick={open}>
      and {items.length - few} more
    </button>
  );
  return [items.slice(0, few), more];
}

export function Pager({ cursor, next }: { cursor?: number; next: string | null }) {
  return (
    <p class="controls">
      {cursor !== undefined && <a href={amended({ cursor: null })}>← Newest</a>}
      {next && <a href={amended({ cursor: next })}>Older →</a>}
    </p>
  );
}

export function Copy({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState("");
  // Only HTTPS and localhost have a clipboard.
  if (!navigator.clipboard) return null;
  return (
    <button
      type="button"
      aria-live="polite"
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
    >
      {copied === text ? "Copied" : label}
    </button>
  );
}
