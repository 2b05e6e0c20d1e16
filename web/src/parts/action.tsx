import type { ComponentChildren, TargetedSubmitEvent } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { href } from "../address";
import { useCell } from "../cell";
import { type Failure, failureOf, saved, session } from "../data/client";
import { refreshAll } from "../data/news";
import { Refusal } from "./states";

interface Props {
  label: string;
  /** The dialog's heading, and the words on its button. */
  question: string;
  confirm?: string;
  /** It is given the fields that were filled in. */
  run: (fields: Record<string, string>) => Promise<unknown>;
  children: ComponentChildren;
}

export function filledIn(event: TargetedSubmitEvent<HTMLFormElement>): Record<string, string> {
  event.preventDefault();
  const pairs = [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

function Dialog({ label, question, confirm = label, run, children, onClose }: Props & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [state, setState] = useState<{ isBusy?: boolean; failure?: Failure }>({});
  const mayAct = ["operator", "admin"].includes(useCell(session)?.role ?? "");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function submit(event: TargetedSubmitEvent<HTMLFormElement>): Promise<void> {
    const fields = filledIn(event);
    setState({ isBusy: true });
    try {
      await run(fields);
      dialog.current?.close();
      refreshAll();
    } catch (error) {
      setState({ failure: failureOf(error) });
    }
  }

  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id={heading}>{question}</h2>
        {mayAct ? children : <p>This needs a token with the role operator.</p>}
        {state.failure && <Refusal failure={state.failure} />}
        <div class="controls">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          {mayAct ? (
            <button type="submit" class="primary" disabled={state.isBusy}>
              {confirm}
            </button>
          ) : (
            <a class="button primary" href={href(["login"], { back: location.hash })}>
              Log in
            </a>
          )}
        </div>
      </form>
    </dialog>
  );
}

/** A button that changes something, after a dialog that says what it will do. */
export function Action(props: Props) {
  const [isOpen, setOpen] = useState(false);
  if (saved) return null;
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
