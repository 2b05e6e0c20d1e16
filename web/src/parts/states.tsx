// What stands in a view's place: loading, empty or failed.

import type { ComponentChildren } from "preact";
import { amended } from "../address";
import type { Answer } from "../data/answer";
import { type Failure, saved } from "../data/client";
import { refreshAll } from "../data/news";
import { capital } from "../words";

/** meshci's own sentences put commands between backticks. */
export function Sentence({ text }: { text: string }) {
  const pieces = (capital(text) + (/[.?!]$/.test(text) ? "" : ".")).split(/`([^`]+)`/);
  return <>{pieces.map((piece, index) => (index % 2 === 1 ? <code key={piece}>{piece}</code> : piece))}</>;
}

export function Refusal({ failure }: { failure: Failure }) {
  return (
    <p class="notice bad" role="alert">
      <Sentence text={failure.message} /> {failure.fix && <Sentence text={failure.fix} />}
    </p>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Failed({ failure }: { failure: Failure }) {
  const isMissing = failure.status === 404;
  return (
    <div class="empty" role="alert">
      <strong>
        <Sentence text={failure.message} />
      </strong>
      <p>
        {isMissing && !saved ? (
          "Check the address."
        ) : (
          <Sentence text={failure.fix || "the service's log may say more"} />
        )}
      </p>
      {isMissing ? (
        <a href="#/">Go to this morning</a>
      ) : (
        <button type="button" onClick={refreshAll}>
          Try again
        </button>
      )}
    </div>
  );
}

/** The query's `name` is not understood, or names what does not exist. */
export function WrongQuery({ name, fault }: { name: string; fault: string }) {
  return (
    <div class="empty" role="alert">
      <strong>{fault}.</strong>
      <a href={amended({ [name]: null })}>Go on without “{name}”</a>
    </div>
  );
}

export function Loading() {
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}

interface ShownProps<T> {
  answer: Answer<T>;
  /** It is shown in place of the service's 404 message. */
  missing?: ComponentChildren;
  children: (value: T) => ComponentChildren;
}

export function Shown<T>({ answer: { value, failure }, missing, children }: ShownProps<T>) {
  // The banner tells of a lost connection, and what was loaded stays.
  if (value !== undefined) {
    return (
      <>
        {failure && failure.status !== 0 && <Refusal failure={failure} />}
        {children(value)}
      </>
    );
  }
  if (!failure) return <Loading />;
  return failure.status === 404 && missing ? missing : <Failed failure={failure} />;
}

export function NoNight() {
  return (
    <Empty title="No night has ended here yet">
      Start a pipeline under <a href="#/pipelines">Pipelines</a> or with <code>meshci run</code>, or give the service a
      schedule. This page fills in when it ends.
    </Empty>
  );
}
