import type { TargetedKeyboardEvent, TargetedSubmitEvent } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { address, amend, amended, countIn } from "../../address";
import { useCell } from "../../cell";
import { type Failure, failureOf } from "../../data/client";
import { Refusal } from "../../parts/states";
import { counted, whole } from "../../words";
import { Matches } from "./matches";
import { type Source, useCatchingUp } from "./source";

type Side = "earlier" | "later";

/** Each step starts where the last one ended, however quickly they are asked for. */
function useSteps(matches: Matches, onStep: () => void): [step: (side: Side) => void, failure?: Failure] {
  const [failure, setFailure] = useState<Failure>();
  // biome-ignore lint/correctness/useExhaustiveDependencies: another search ends the steps of this one.
  const steps = useMemo(() => ({ stop: new AbortController(), last: Promise.resolve() }), [matches]);
  useEffect(() => () => steps.stop.abort(), [steps]);
  const { signal } = steps.stop;
  const take = async (side: Side) => {
    const line = await matches.beside(countIn(address.get().query.line), side, signal);
    setFailure(undefined);
    if (line === undefined || signal.aborted) return;
    amend({ line });
    onStep();
  };
  const step = (side: Side) => {
    steps.last = steps.last
      .then(() => take(side))
      .catch((error) => void (signal.aborted || setFailure(failureOf(error))));
  };
  return [step, failure];
}

function Count({ matches, isLive }: { matches: Matches; isLive: boolean }) {
  const line = countIn(useCell(address).query.line);
  const { count, next, isWhole, failure } = useCell(matches.tally);
  const [current, setCurrent] = useState<{ of: Matches; line: number; number?: number }>();
  useCatchingUp(matches, isLive);
  const countedLine = line && line < next ? line : undefined;
  useEffect(() => {
    const stop = new AbortController();
    // If this fails, the count is shown without the number.
    if (countedLine)
      matches.numberOf(countedLine, stop.signal).then(
        (number) => setCurrent({ of: matches, line: countedLine, number }),
        () => {},
      );
    return () => stop.abort();
  }, [matches, countedLine]);
  const number = current?.of === matches && current.line === line && current.number;
  return (
    <span class="muted" role="status">
      {number && `${whole(number)} of `}
      {counted(count, "matching line")}
      {failure ? `, but counting stopped: ${failure.message}` : !isWhole && " so far…"}
    </span>
  );
}

interface Props {
  /** Its filter has the text that was searched for, if any. */
  source: Source;
  isLive: boolean;
  /** A step may lead to where the address already is. */
  onStep: () => void;
}

/** A new search lists the matching lines. A step, or a line's number, shows one of them among the others. */
export function Search({ source, isLive, onStep }: Props) {
  const { search = "", line } = useCell(address).query;
  const [typed, setTyped] = useState(search);
  useEffect(() => setTyped(search), [search]);
  const matches = useMemo(() => new Matches(source), [source]);
  const [step, failure] = useSteps(matches, onStep);
  const isSame = search !== "" && typed.trim() === search;

  const submit = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (isSame) step("later");
    else location.hash = amended({ search: typed.trim(), line: typed.trim() ? null : line });
  };
  const stepBack = (event: TargetedKeyboardEvent<HTMLInputElement>) => {
    if (!isSame || event.key !== "Enter" || !event.shiftKey) return;
    event.preventDefault();
    step("earlier");
  };
  return (
    <form class="controls" onSubmit={submit}>
      <input
        type="search"
        aria-label="Text to find"
        placeholder="Text to find"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={stepBack}
      />
      {isSame && (
        <button type="button" title="Shift+Enter" onClick={() => step("earlier")}>
          Previous
        </button>
      )}
      <button type="submit" title="Enter">
        {isSame ? "Next" : "Search"}
      </button>
      {search && <Count matches={matches} isLive={isLive} />}
      {search && line && <a href={amended({ line: null })}>List them</a>}
      {failure && <Refusal failure={failure} />}
    </form>
  );
}
