import { address, amend } from "../../address";
import { useCell } from "../../cell";
import { claimOwner, useMine } from "../../data/mine";
import { Choice } from "../../parts/filters";

/** Chooses whose items are shown. `owners` is undefined until they are known. */
export function Mine({ owners }: { owners?: string[] }) {
  const { owner } = useCell(address).query;
  const mine = useMine(owners ?? []);
  if (!owner && !owners?.length) return null;
  return (
    <>
      <Choice label="Owner" name="owner" options={owners} none="everyone" />
      {mine && (
        <button
          type="button"
          aria-pressed={owner === mine}
          title={mine}
          onClick={() => amend({ owner: owner === mine ? null : mine })}
        >
          Mine
        </button>
      )}
      {owner && owner !== mine && owners?.includes(owner) && (
        <button type="button" class="plain" onClick={() => claimOwner(owner)}>
          This is me
        </button>
      )}
    </>
  );
}
