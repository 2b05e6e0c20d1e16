import type { ComponentChildren } from "preact";
import { href, type Query } from "../address";
import { saved } from "../data/client";
import type { Milestone } from "../data/documents";
import { day, short } from "../words";
import { useFew } from "./layout";

/** A saved report has only its own pipeline, so there a link to anything else is text. */
export function Link({ to, class: kind, children }: { to: string; class?: string; children: ComponentChildren }) {
  const isHere = !saved || new RegExp(`^#/pipelines/${saved.pipeline}(/|$)`).test(to);
  return isHere ? (
    <a href={to} class={kind}>
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );
}

export const jobHref = (pipeline: number, job: string, query?: Query): string =>
  href(["pipelines", pipeline, "jobs", job], query);

export const logHref = (pipeline: number, job: string, query?: Query): string =>
  href(["pipelines", pipeline, "jobs", job, "log"], query);

export const trendsHref = (pipeline: number, job: string): string =>
  saved ? jobHref(pipeline, job) : href(["pipelines", pipeline, "jobs", job, "trends"]);

export function PipelineLink({ id }: { id: number }) {
  return (
    <Link to={href(["pipelines", id])} class="unbroken">
      pipeline {id}
    </Link>
  );
}

export function Commit({ hash }: { hash: string }) {
  return hash ? <code title={hash}>{short(hash)}</code> : null;
}

export function When({ at }: { at: Milestone }) {
  return (
    <>
      <Link to={href(["pipelines", at.pipeline])}>{day(at.time)}</Link> <Commit hash={at.commit} />
    </>
  );
}

export function JobLinks({ names, to }: { names: string[]; to: (name: string) => string }) {
  const [shown, more] = useFew(names, 6);
  return (
    <span class="names">
      {shown.map((name) => (
        <Link key={name} to={to(name)}>
          {name}
        </Link>
      ))}
      {more}
    </span>
  );
}

/** Text that a user typed becomes a link only if it is an HTTP or HTTPS URL. */
export function Outside({ url, label }: { url: string; label?: string }) {
  if (!/^https?:\/\//i.test(url)) return <span>{url}</span>;
  return (
    <a href={url} rel="noreferrer">
      {label ?? url.replace(/^https?:\/\//i, "")}
    </a>
  );
}
