import { useState } from "preact/hooks";
import type { Child } from "../../src/records.js";
import { call, pause, persist } from "../daemon/calls.js";
import { useWork } from "../daemon/polls.js";
import { type Excerpt, excerptOf, startOf, trimExcerpt, withEarlier, withLater } from "./excerpt.js";

/** Streamed text comes a word a message, so one page can be less than one answer. */
const FEWEST_ENTRIES = 20;
const MOST_PAGES_AT_FIRST = 8;

export interface TranscriptPages {
  excerpt?: Excerpt;
  error?: string;
  earlier(): Promise<void>;
  later(): Promise<void>;
  jump(to: "start" | "end"): void;
}

/** A child's transcript, from its end on. Positions outlive a daemon, so it goes on exactly where it was cut off. */
export function useTranscript({ id, run, state }: Child, isAtBottom: () => boolean): TranscriptPages {
  const [excerpt, setExcerpt] = useState<Excerpt>();
  const [opening, setOpening] = useState({ at: "end" });
  const change = (how: (held: Excerpt) => Excerpt): void => setExcerpt((held) => held && how(held));

  const openingError = useWork(
    async (signal) => setExcerpt(await (opening.at === "end" ? lastPages : firstPage)(id, signal)),
    [opening],
  );
  const followingError = useWork(
    async (signal) => {
      if (!excerpt?.current) return;
      for (let after = excerpt.end; ; await pause(60, signal)) {
        const page = await persist("read", () => ({ id, after, follow: true }), signal);
        change((held) => trimExcerpt(isAtBottom() ? "end" : "start", withLater(held, page, true)));
        if (!page.more) return;
        after = page.position;
      }
    },
    [excerpt?.current, run, state],
  );

  return {
    excerpt,
    error: openingError ?? followingError,
    async earlier() {
      const page = await call("readBack", { id, upTo: excerpt && startOf(excerpt) });
      change((held) => trimExcerpt("start", withEarlier(held, page)));
    },
    async later() {
      const page = await call("read", { id, after: excerpt?.end });
      change((held) => trimExcerpt("end", withLater(held, page, !page.more)));
    },
    jump(at) {
      setExcerpt(undefined);
      setOpening({ at });
    },
  };
}

async function firstPage(id: string, signal: AbortSignal): Promise<Excerpt> {
  const { messages, position, more } = await persist("read", () => ({ id }), signal);
  return excerptOf(messages, position, !more);
}

async function lastPages(id: string, signal: AbortSignal): Promise<Excerpt> {
  const { messages, position } = await persist("readBack", () => ({ id }), signal);
  let excerpt = excerptOf(messages, position, true);
  for (let pages = 1; pages < MOST_PAGES_AT_FIRST; pages++) {
    const upTo = startOf(excerpt);
    if (upTo === 0 || excerpt.entries.length >= FEWEST_ENTRIES) break;
    excerpt = withEarlier(excerpt, await persist("readBack", () => ({ id, upTo }), signal));
  }
  return excerpt;
}
