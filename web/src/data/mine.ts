// The owner that the reader has said they are.

import { remembered, useCell } from "../cell";
import { session } from "./client";

/** It is stored with the token's name, so that it does not pass to whoever logs in after a token has ended. */
const claim = remembered("mine");

export const claimOwner = (owner: string): void => claim.set(JSON.stringify([session.get()?.name, owner]));
export const forgetOwner = (): void => claim.set("");

/** Without a claim, it is the one of `owners` who has the token's name. */
export function useMine(owners: readonly string[]): string | undefined {
  const name = useCell(session)?.name;
  const [claimant, owner] = JSON.parse(useCell(claim) || "[]");
  return owner && claimant === name ? owner : owners.find((one) => one === name);
}
