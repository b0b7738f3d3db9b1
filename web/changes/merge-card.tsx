import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import type { LineProgress } from "../../src/landing/index.js";
import { type Child, isLive, type Merge } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { call } from "../daemon/calls.js";
import { useWork } from "../daemon/polls.js";
import { useAction } from "../parts/action.js";
import { useDraft } from "../parts/draft.js";
import { Icon } from "../parts/icon.js";
import { Verdict } from "./verdict.js";

/** The merge button, with what stands in its way or what came of it. */
export function MergeCard({ standing, queue }: { standing: Standing; queue: LineProgress[] }): JSX.Element {
  const { child, step, terms, merge: last } = standing;
  const { id, state, worktree } = child;
  const [check, setCheck] = useDraft(`merge check ${id}`);
  // The newest of three: the stored verdict, the dry run's, and the answer to a press, which is not always stored.
  const [newest, setNewest] = useState(last);
  const [trial, setTrial] = useState<Merge>();
  const { busy, errorMessage, run } = useAction();
  const card = useRef<HTMLElement>(null);
  const isReady = worktree !== undefined && !isLive(state);
  // A dry run with no check finds conflicts, and the branch, before anything is pressed.
  const trialError = useWork(
    async (signal) => {
      if (!isReady) return;
      const [found] = await call("merge", { ids: [id], dryRun: true, check: "" }, signal);
      setTrial(found);
      setNewest((known) => (known && known.state !== "conflict" ? known : found));
    },
    [isReady],
  );
  useEffect(() => setNewest(last), [JSON.stringify(last)]);
  // The dry run has a place in the queue too.
  const line = trial || !isReady ? queue.find(({ children }) => children.includes(id)) : undefined;

  const merging = busy || line !== undefined;
  const progress = line?.checking === undefined ? "It is in the merge queue." : "The check is running.";
  const verdict = merging || (newest?.dryRun && !isReady) ? undefined : newest;
  const mendable =
    step === "mend" || verdict?.state === "held" || (verdict?.state === "conflict" && verdict.with === "commits");
  const branch = (trial ?? last)?.branch;
  const merge = (resolve: boolean): void =>
    run(async () => {
      const [result] = await call("merge", { ids: [id], resolve, check: check.trim() || undefined });
      setNewest(result);
      requestAnimationFrame(() => card.current?.scrollIntoView({ block: "nearest" }));
    });

  return (
    <section ref={card} class="card merge" data-tone={toneOf(verdict)} aria-label="Merge">
      <div class="outcome" aria-live="polite">
        {verdict ? (
          <Verdict merge={verdict} />
        ) : (
          <p class="headline">
            <Icon name={merging ? "working" : "pending"} />
            {merging ? progress : (trialError ?? lullOf(child))}
          </p>
        )}
      </div>
      {isReady && verdict?.state !== "unchanged" && (
        <div class="buttons">
          <button
            type="button"
            class={mendable ? "" : "primary"}
            disabled={merging || !(trial || trialError)}
            onClick={() => merge(false)}
          >
            {branch ? `Merge into ${printable(branch)}` : "Merge"}
          </button>
          {mendable && (
            <button
              type="button"
              class="primary"
              title="The agent puts it right, and it lands"
              onClick={() => merge(true)}
            >
              Mend and merge
            </button>
          )}
          <input
            aria-label="Check before merging"
            placeholder={
              terms?.check ? `A check other than ${printable(terms.check)}` : "A check other than the usual one"
            }
            autocomplete="off"
            spellcheck={false}
            value={check}
            onInput={(event) => setCheck(event.currentTarget.value)}
          />
        </div>
      )}
      {errorMessage}
    </section>
  );
}

function lullOf({ state, worktree }: Child): string {
  if (isLive(state)) return "It can be merged once it has ended.";
  return worktree ? "Looking for conflicts…" : "It has no work to merge.";
}

function toneOf(merge: Merge | undefined): string {
  if (!merge || merge.state === "unchanged") return "pending";
  if (merge.state !== "merged") return "failed";
  return merge.dryRun ? "completed" : "merged";
}
