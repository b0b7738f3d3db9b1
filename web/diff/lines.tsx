import { type ComponentChildren, Fragment, h, type JSX, type TargetedKeyboardEvent } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Line } from "./files.js";
import { paint } from "./paint.js";

/** How the lines of one file take comments. */
export interface Commenting {
  onChoose(line: Line): void;
  /** The line that is being commented on, and what stands below it. */
  chosen?: Line;
  form?: ComponentChildren;
}

interface Props {
  path: string;
  hunks: Line[][];
  commenting?: Commenting;
}

const LINES_IN_BLOCK = 100;
const TAGS = { added: "ins", removed: "del", same: "span" };
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 20,
  PageUp: -20,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

/** All of them are in the page, for the browser's Find, but a block is laid out and coloured only once it is seen. */
export function Lines({ path, hunks, commenting }: Props): JSX.Element {
  const blocks = useMemo(() => hunks.flatMap(blocksOf), [hunks]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys are those of the buttons within
    <div class="lines" onKeyDown={moveAmongLines}>
      {blocks.map(({ lines, opensHunk }, at) => (
        <Fragment key={at}>
          {at > 0 && opensHunk && <hr aria-label="Unchanged lines" />}
          <Block path={path} lines={lines} isFirst={at === 0} commenting={commenting} />
        </Fragment>
      ))}
    </div>
  );
}

export function lineLabel({ before, after }: Line): string {
  return after === undefined ? `removed line ${before}` : `line ${after}`;
}

function blocksOf(hunk: Line[]): { lines: Line[]; opensHunk: boolean }[] {
  return Array.from({ length: Math.ceil(hunk.length / LINES_IN_BLOCK) }, (_, at) => ({
    lines: hunk.slice(at * LINES_IN_BLOCK, (at + 1) * LINES_IN_BLOCK),
    opensHunk: at === 0,
  }));
}

function Block(props: Omit<Props, "hunks"> & { lines: Line[]; isFirst: boolean }): JSX.Element {
  const { path, lines, isFirst, commenting } = props;
  const element = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((all) => all.some((one) => one.isIntersecting) && setSeen(true));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const painted = useMemo(() => (seen ? paint(lines, path) : undefined), [seen, lines]);
  const chosen = lines.find((line) => line === commenting?.chosen);

  const row = (line: Line, at: number): JSX.Element => {
    const gutter = { class: "numbers", "data-before": line.before, "data-after": line.after };
    const pieces = painted
      ?.get(line)
      ?.map(({ text, classes }) => (classes ? h("span", { class: classes }, text) : text));
    return (
      <Fragment key={at}>
        <div class={`line ${line.kind}`} data-unended={line.unended}>
          {commenting ? (
            <button
              type="button"
              {...gutter}
              aria-label={`Comment on ${lineLabel(line)}`}
              tabIndex={isFirst && at === 0 ? 0 : -1}
              onClick={({ currentTarget }) => {
                // Safari gives a button no focus when it is clicked.
                currentTarget.focus();
                commenting.onChoose(line);
              }}
            />
          ) : (
            <span {...gutter} />
          )}
          {h(TAGS[line.kind], { class: "code" }, pieces ?? line.text)}
        </div>
        {line === chosen && commenting?.form}
      </Fragment>
    );
  };
  return useMemo(
    () => (
      <div class="block" ref={element} style={{ "--lines": lines.length }}>
        {lines.map(row)}
      </div>
    ),
    [lines, painted, chosen],
  );
}

/** A file is one stop for Tab, and the arrows go from line to line. */
function moveAmongLines(event: TargetedKeyboardEvent<HTMLDivElement>): void {
  const step = STEPS[event.key];
  if (!step) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>("button.numbers")];
  const at = buttons.indexOf(event.target as HTMLElement);
  if (at < 0) return;
  event.preventDefault();
  buttons[Math.max(0, Math.min(at + step, buttons.length - 1))]?.focus();
}
