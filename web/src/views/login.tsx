import type { TargetedSubmitEvent } from "preact";
import { useState } from "preact/hooks";
import { address } from "../address";
import { ask, Failure, failureOf, session } from "../data/client";
import type { Session } from "../data/documents";
import { filledIn } from "../parts/action";
import { Field, useTitle } from "../parts/layout";
import { Refusal } from "../parts/states";

async function logIn(token: string): Promise<void> {
  const wrong = new Failure(
    "this token is unknown, has expired or was revoked",
    "paste it whole, or ask for a new one",
    401,
  );
  if (!/^[!-~]+$/.test(token)) throw wrong;
  const who = await ask<Session>("POST", "session", { token }).catch((error) => {
    throw failureOf(error).status === 401 ? wrong : error;
  });
  const { parts, query } = address.get();
  if (parts[0] === "login")
    location.replace(query.back?.startsWith("#/") && !query.back.startsWith("#/login") ? query.back : "#/");
  session.set(who);
}

export function Login() {
  const [failure, setFailure] = useState<Failure>();
  useTitle("Log in");
  const submit = (event: TargetedSubmitEvent<HTMLFormElement>) =>
    logIn(filledIn(event).token ?? "").catch((error) => setFailure(failureOf(error)));
  return (
    <form class="card login" onSubmit={submit}>
      <h1>Log in</h1>
      {/* A password manager files the token under this. */}
      <input autocomplete="username" defaultValue="token" hidden />
      <Field label="Token" name="token" type="password" autocomplete="current-password" required />
      {failure && <Refusal failure={failure} />}
      <button type="submit" class="primary">
        Log in
      </button>
      <p class="muted">
        Whoever runs the service makes one with <code>meshci token create --role operator</code>. This browser keeps it
        for 30 days, in a cookie that no script can read.
      </p>
    </form>
  );
}
