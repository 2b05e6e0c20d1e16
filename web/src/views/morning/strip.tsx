import { useLayoutEffect, useRef } from "preact/hooks";
import { address, href } from "../../address";
import { useCell } from "../../cell";
import type { Nights } from "../../data/documents";
import { Mark, toneOf } from "../../parts/status";
import { day, moment } from "../../words";

/** The latest nights. On a phone it scrolls sideways, and starts with the shown one in its middle. */
export function Strip({ nights, shown }: { nights: Nights["nights"]; shown: number }) {
  const { owner } = useCell(address).query;
  const strip = useRef<HTMLElement>(null);
  const position = nights.findIndex(({ pipeline }) => pipeline === shown);
  useLayoutEffect(() => {
    const link = strip.current?.children[position] as HTMLElement | undefined;
    if (link) strip.current?.scrollTo(link.offsetLeft - strip.current.clientWidth / 2, 0);
  }, [position]);
  return (
    <nav ref={strip} class="strip" aria-label="Nights">
      {nights.map(({ pipeline, time, status }, index) => (
        <a
          key={pipeline}
          href={href(["morning", pipeline], { owner })}
          title={`${moment(time)}: ${status}`}
          aria-label={`${day(time)}: ${status}`}
          aria-current={pipeline === shown && "page"}
        >
          <Mark tone={toneOf(status)} />
          {index === 0 ? day(time) : new Date(time).getDate()}
        </a>
      ))}
    </nav>
  );
}
