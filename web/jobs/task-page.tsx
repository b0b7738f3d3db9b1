import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { formatSpending } from "../../src/format.js";
import type { MorningTask } from "../../src/jobs/index.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { Changes } from "../changes/changes.js";
import { Composer } from "../child/composer.js";
import { Queued } from "../child/queued.js";
import { Requests } from "../child/requests.js";
import type { Board } from "../daemon/board.js";
import { EmptyState } from "../parts/empty-state.js";
import { joinWithDots, outcomeIcon } from "../parts/labels.js";
import { addressOf, goTo, linkTo, type Place } from "../selection.js";

interface Props {
  place: Place;
  tasks: MorningTask[];
  /** Those that the job's page lists. */
  shown: MorningTask[];
  standing?: Standing;
  board: Board;
}

const STEPS: Record<string, number> = { j: 1, k: -1 };

/** One task of a job, opened on its change. J and K step through the others. */
export function TaskPage({ place, tasks, shown, standing, board }: Props): JSX.Element {
  // What is done here moves a task in the job's list, and that is to skip none of the others.
  const order = useRef(shown.map(({ task }) => task.child)).current;
  const at = order.indexOf(place.task);
  const beside = (step: number): Place | undefined =>
    order[at + step] ? { ...place, task: order[at + step] } : undefined;
  const page = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    function onKeyDown({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
      const isTyping = (target as Element).closest("input, textarea, select, dialog");
      const next = Object.hasOwn(STEPS, key) && !(isTyping || ctrlKey || metaKey || altKey) && beside(STEPS[key] ?? 0);
      if (next) goTo(next);
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [place]);
  useLayoutEffect(() => page.current?.focus(), [place.task, standing === undefined]);

  const line = tasks.find(({ task }) => task.child === place.task);
  if (!line || !standing) return <EmptyState title={line ? "Loading…" : "This job has no such task"} />;
  const { task, marks } = line;
  const { child, outcome } = standing;
  const stepLink = (by: number, label: string): JSX.Element | undefined => {
    const to = beside(by);
    return to && <a href={addressOf(to)}>{label}</a>;
  };
  return (
    <main class="task child" key={child.id} ref={page} tabIndex={-1}>
      <header class="heading" data-tone={outcomeIcon(outcome)}>
        <nav aria-label="Tasks">
          <a href={addressOf({ ...place, task: undefined })}>{printable(task.job)}</a>
          <span class="facts">{at >= 0 && `${at + 1} of ${order.length}`}</span>
          {stepLink(-1, "Previous (k)")}
          {stepLink(1, "Next (j)")}
          <a href={linkTo(child.id)}>Transcript</a>
        </nav>
        <div class="title">
          <h2>{printable(child.name ?? task.key)}</h2>
          <span class="state">{outcome}</span>
        </div>
        <p>{printable(task.title)}</p>
        <p class="facts">
          {joinWithDots(
            ...marks,
            task.after[0] && `after ${task.after.join(", ")}`,
            child.agent,
            formatSpending(task.usage),
          )}
        </p>
      </header>
      <Changes standing={standing} queue={board.queue} />
      <div class="dock">
        <Requests child={child} board={board} />
        {child.unread > 0 && <Queued child={child} board={board} />}
        <Composer standing={standing} />
      </div>
    </main>
  );
}
