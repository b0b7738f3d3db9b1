import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Child, isLive } from "../../src/records.js";
import type { Board } from "../daemon/board.js";
import { ErrorMessage, useAction } from "../parts/action.js";
import { nameOf } from "../parts/labels.js";
import { EntryView } from "./entry.js";
import { startOf } from "./excerpt.js";
import { useTranscript } from "./use-transcript.js";

const NEAR_BOTTOM = 40;

/** Stays at the bottom as it grows, unless the reader has scrolled away. */
export function Transcript({ child, board }: { child: Child; board: Board }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  /** An entry that is to stay where it is while a page is added, and its distance from the top. */
  const anchor = useRef<{ position: number; bottom: number } | undefined>(undefined);
  const lastTop = useRef(0);
  const [away, setAway] = useState(false);
  const { excerpt, error, earlier, later, jump } = useTranscript(child, () => pinned.current);
  const { busy, errorMessage, run } = useAction();
  const names = useMemo(() => new Map(board.children.map((other) => [other.id, nameOf(other)])), [board]);

  function pin(toBottom: boolean): void {
    pinned.current = toBottom;
    setAway(!toBottom);
  }

  function bottomOf(position: number): number {
    const first = excerpt?.entries.findLast((entry) => entry.first <= position)?.first;
    return scroller.current?.querySelector(`[data-first="${first}"]`)?.getBoundingClientRect().bottom ?? 0;
  }

  function settle(): void {
    if (pinned.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }

  /** Only the reader unpins it, by scrolling up or by opening a fold. Growth does not. */
  function repin({ type }: Event): void {
    if (!scroller.current || !excerpt) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    if (scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM) pin(excerpt.current);
    else if (scrollTop < lastTop.current || type === "toggle") pin(false);
    lastTop.current = scrollTop;
  }

  function turnPage(load: () => Promise<void>, position: number): void {
    pin(false);
    anchor.current = { position, bottom: bottomOf(position) };
    run(load);
  }

  function go(to: "start" | "end"): void {
    pin(to === "end");
    if (to === "end" && excerpt?.current) settle();
    else jump(to);
  }

  const start = excerpt ? startOf(excerpt) : 0;
  useLayoutEffect(() => {
    if (anchor.current) scroller.current?.scrollBy(0, bottomOf(anchor.current.position) - anchor.current.bottom);
    anchor.current = undefined;
  }, [start]);
  useLayoutEffect(settle, [excerpt]);
  useLayoutEffect(() => {
    const resizes = new ResizeObserver(settle);
    if (scroller.current) resizes.observe(scroller.current);
    return () => resizes.disconnect();
  }, []);

  return (
    <div class="reader">
      <div
        class="transcript"
        ref={scroller}
        role="log"
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
        tabIndex={0}
        onScroll={repin}
        onToggleCapture={repin}
      >
        {!excerpt && !error && <p class="aside">Loading…</p>}
        {start > 0 && (
          <div class="buttons paging">
            <button type="button" disabled={busy} onClick={() => turnPage(earlier, start + 1)}>
              Show earlier
            </button>
            <button type="button" class="link" onClick={() => go("start")}>
              Go to the start
            </button>
          </div>
        )}
        {excerpt?.entries.map((entry) => (
          <EntryView
            key={entry.first}
            entry={entry}
            names={names}
            live={isLive(child.state) && entry.run === child.run}
          />
        ))}
        {excerpt?.current === false && (
          <div class="buttons paging">
            <button type="button" disabled={busy} onClick={() => turnPage(later, excerpt.end)}>
              Show later
            </button>
          </div>
        )}
        {errorMessage ?? (error && <ErrorMessage message={error} />)}
      </div>
      {away && (
        <button type="button" class="latest" onClick={() => go("end")}>
          Go to the latest
        </button>
      )}
    </div>
  );
}
