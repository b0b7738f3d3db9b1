import { structuredPatch } from "diff";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";

const LONGEST_SHOWN = 200_000;
const MOST_EDITS = 2000;
const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Text as it is, in colour if it is a diff. */
export function Code({ text, language }: { text: string; language?: string }): JSX.Element {
  const shown = printable(text.slice(0, LONGEST_SHOWN));
  const isDiff = language === "diff" || language === "patch" || /^@@ -\d+(,\d+)? \+\d+/m.test(shown);
  return (
    <>
      <pre class={isDiff ? "diff" : undefined}>{isDiff ? shown.split("\n").map(diffLine) : shown}</pre>
      {text.length > LONGEST_SHOWN && (
        <p class="facts">
          This is cut short. <code>brood logs --json</code> has all of it.
        </p>
      )}
    </>
  );
}

/** What a command wrote. A long one scrolls, and opens at its end, where the reason for a failure usually is. */
export function Output({ text }: { text: string }): JSX.Element {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => void box.current?.scrollTo(0, box.current.scrollHeight), [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <pre class="output" ref={box} tabIndex={0}>
      {printable(text).trimEnd()}
    </pre>
  );
}

export function FileDiff({ path, before, after }: { path: string; before: string; after: string }): JSX.Element {
  const patch = structuredPatch(path, path, before, after, "", "", { context: 3, maxEditLength: MOST_EDITS });
  const lines = patch?.hunks.flatMap((hunk) => [`@@ ${path}:${hunk.newStart}`, ...hunk.lines]);
  // Files that differ too much to compare are shown as replaced whole.
  const text =
    lines?.filter((line) => !line.startsWith("\\")).join("\n") ?? `${marked("-", before)}\n${marked("+", after)}`;
  return <Code text={text} language="diff" />;
}

function marked(sign: string, text: string): string {
  return text.replace(/^/gm, sign);
}

function diffLine(line: string): JSX.Element {
  return <span class={LINE_KINDS[line.charAt(0)]}>{`${line}\n`}</span>;
}
