// The frame around every view.

import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, href } from "./address";
import { useCell } from "./cell";
import { ask, type Failure, failureOf, findSession, saved, session } from "./data/client";
import { useMenuLine } from "./data/lines";
import { forgetOwner } from "./data/mine";
import { isConnected, listen, news } from "./data/news";
import { LineNotice } from "./parts/line_notice";
import { Failed, Loading } from "./parts/states";
import { place, restorePage } from "./place";
import { viewAt } from "./routes";
import { switchTheme, theme } from "./theme";
import { Login } from "./views/login";
import { capital, moment } from "./words";

const views = [
  "morning",
  "history",
  "pipelines",
  "trends",
  "incidents",
  "quarantine",
  "bisections",
  "nodes",
  "compare",
];

function Menu() {
  const [here = "morning"] = useCell(address).parts;
  const line = useMenuLine();
  const places = saved ? [["morning"], ["pipelines", saved.pipeline]] : views.map((view) => [view]);
  return (
    <nav aria-label="Views">
      {places.map((parts) => (
        <a key={parts[0]} href={href(parts, line)} aria-current={parts[0] === here && "page"}>
          {parts.length > 1 ? "Pipeline" : capital(String(parts[0]))}
        </a>
      ))}
    </nav>
  );
}

function Account() {
  const who = useCell(session);
  if (saved || !who) return null;
  if (!who.role) return <a href={href(["login"], { back: location.hash })}>Log in</a>;
  const logOut = () => {
    forgetOwner();
    return ask("DELETE", "session").then(findSession, () => isConnected.set(false));
  };
  return (
    <button type="button" class="plain" title={`${who.name}, ${who.role}`} onClick={logOut}>
      Log out
    </button>
  );
}

function View() {
  const [error] = useErrorBoundary();
  const at = useCell(address);
  return error ? (
    <p class="notice bad">This page could not be drawn ({String(error)}). Reload it, and report this if it stays.</p>
  ) : (
    viewAt(at)
  );
}

/** Also finds out who the reader is, and listens to the service's events while they may read. */
function Content({ page }: { page: string }) {
  const who = useCell(session);
  const [failure, setFailure] = useState<Failure>();
  const isUnknown = who === undefined;
  useEffect(() => {
    if (!isUnknown) return;
    const find = () => findSession().catch((error) => setFailure(failureOf(error)));
    void find();
    return news.watch(find);
  }, [isUnknown]);
  const reader = who && !saved ? `${who.name} ${who.role}` : null;
  useEffect(() => (reader ? listen() : undefined), [reader]);
  if (isUnknown) return failure ? <Failed failure={failure} /> : <Loading />;
  if (!who) return <Login />;
  return (
    <>
      <LineNotice />
      <View key={page} />
    </>
  );
}

export function App() {
  const page = useCell(address).parts.join("/");
  const main = useRef<HTMLElement>(null);
  const first = useRef<string | null>(page);
  // As after a page load, the keyboard and a screen reader start again at the top of the content.
  useLayoutEffect(() => {
    if (page === first.current) return;
    first.current = null;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it must run for each entry, after the page's own start.
  useLayoutEffect(restorePage, [page, useCell(place)]);
  return (
    <>
      <header>
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={href([], useMenuLine())}>
          meshci
        </a>
        {useCell(session) && <Menu />}
        <div class="controls">
          <button type="button" class="plain" onClick={switchTheme}>
            {useCell(theme) === "dark" ? "Light" : "Dark"} theme
          </button>
          <Account />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {!useCell(isConnected) && (
          <p class="notice warning" role="alert">
            <strong>Disconnected.</strong> What you see may be out of date. This page keeps trying; if that takes long,
            check that <code>meshci serve</code> is running.
          </p>
        )}
        {saved?.running_at && (
          <p class="notice warning">
            This file was saved on {moment(saved.running_at)}, before the pipeline had ended. Its times stop there.
          </p>
        )}
        <Content page={page} />
      </main>
    </>
  );
}
