import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { BUDGET_ADVICE, isBudgetStep } from "../../src/format.js";
import type { LineProgress } from "../../src/landing/index.js";
import type { Merge } from "../../src/records.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { call } from "../daemon/calls.js";
import { useWork } from "../daemon/polls.js";
import { useAction } from "../parts/action.js";
import { useDraft } from "../parts/draft.js";
import { Icon } from "../parts/icon.js";
import { outcomeIcon, withLocalTimes } from "../parts/labels.js";
import { LandingButton } from "../parts/landing-button.js";
import { SteadyButton } from "../parts/steady-button.js";
import { actionFor, mergeAsSeen } from "../results/actions.js";
import type { Preview } from "../results/previews.js";
import { Output } from "../transcript/code.js";
import { DropButton } from "./drop-button.js";
import { sentenceOf, Verdict } from "./verdict.js";

interface Props {
  standing: Standing;
  /** The change that is on the screen. */
  preview?: Preview;
  queue: LineProgress[];
  onAnswer(): void;
}

/** Where the work stands and why, with the button for its next step, and the other things that a person may decide. */
export function OutcomeCard({ standing, preview, queue, onAnswer }: Props): JSX.Element {
  const { child, outcome, reason, output, step, verdicts, terms, merge: last } = standing;
  const { id } = child;
  const [check, setCheck] = useDraft(`merge check ${id}`);
  const [refusal, setRefusal] = useState<Merge>();
  const [notes, setNotes] = useState<string[]>([]);
  const { busy, errorMessage, run } = useAction();
  const trial = useTrial(id, step === "merge" && preview?.tree ? `${preview.tree} ${preview.tip}` : undefined);
  const isAtWork = step === "wait";
  const next = actionFor(step);
  const unlanded =
    !isAtWork && outcome !== "blocked" && preview?.tree !== undefined && preview.branch !== undefined
      ? preview
      : undefined;
  const hasObjection = verdicts.some(({ gate, state }) => state === "failed" && gate !== "merge" && gate !== "result");

  const mergeButton = (
    words: string,
    isNext: boolean,
    how: { resolve?: true; force?: true },
  ): JSX.Element | undefined =>
    unlanded && (
      <LandingButton
        key={words}
        words={words}
        terms={{ branch: unlanded.branch, check: check.trim() || unlanded.check }}
        class={isNext ? "primary" : ""}
        subject={unlanded.tree}
        isOff={busy}
        onPress={() =>
          run(async () => {
            setRefusal(undefined);
            setNotes([]);
            const [result] = await mergeAsSeen([unlanded], { ...how, check: check.trim() || undefined }).finally(
              onAnswer,
            );
            if (result?.state === "refused") setRefusal(result);
          })
        }
      />
    );
  const retrying = { class: "primary", isOff: busy, onPress: () => run(() => call("retry", { ids: [id] })) };
  const line = isAtWork ? queue.find(({ children }) => children.includes(id)) : undefined;
  const progress = line && (line.checking === undefined ? "It is in the merge queue." : "The check is running.");
  const landed = outcome === "landed" && last?.state === "merged" && sentenceOf(last);
  const isRefused = refusal && "reason" in refusal && !reason?.includes(refusal.reason);

  return (
    <section
      class="card merge"
      data-tone={trial?.state === "conflict" || (outcome === "landed" && reason) ? "asking" : outcomeIcon(outcome)}
      aria-label="Outcome"
    >
      <div class="outcome" aria-live="polite">
        <p class="headline">
          <Icon name={outcomeIcon(outcome)} />
          <span>
            <b>{outcome}</b>{" "}
            {withLocalTimes(
              [landed, progress, reason, isBudgetStep(step) && BUDGET_ADVICE[step]].filter(Boolean).join(" "),
            )}
          </span>
        </p>
        {output?.trim() && <Output text={output} />}
        {trial && <Verdict merge={trial} />}
        {isRefused && <Verdict merge={refusal} />}
        {[...(last?.warnings ?? []), ...notes].map((warning) => (
          <p key={warning} class="facts verbatim">
            {printable(warning)}
          </p>
        ))}
      </div>
      <div class="buttons">
        {next === "retry" &&
          (terms ? (
            <LandingButton words="Retry for" terms={terms} {...retrying} />
          ) : (
            <SteadyButton {...retrying}>Retry</SteadyButton>
          ))}
        {next === "mend" && mergeButton("Mend and merge into", true, { resolve: true })}
        {hasObjection
          ? mergeButton("Overrule and merge into", false, { force: true })
          : mergeButton(outcome === "dropped" ? "Put it back on" : "Merge into", next === "merge", {})}
        {terms && !isAtWork && outcome !== "dropped" && outcome !== "unneeded" && (
          <DropButton child={id} terms={terms} isLanded={outcome === "landed"} onDropped={setNotes} />
        )}
        {unlanded && (
          <input
            aria-label="Another check"
            placeholder="Another check (optional)"
            autocomplete="off"
            spellcheck={false}
            value={check}
            onInput={(event) => setCheck(event.currentTarget.value)}
          />
        )}
      </div>
      {errorMessage}
    </section>
  );
}

/** A dry run with no check finds the conflicts of a change before anything is pressed. It is repeated when the `subject` changes. */
function useTrial(id: string, subject: string | undefined): Merge | undefined {
  const [trial, setTrial] = useState<{ subject: string; merge?: Merge }>();
  useWork(
    async (signal) => {
      if (subject)
        setTrial({ subject, merge: (await call("merge", { ids: [id], dryRun: true, check: "" }, signal))[0] });
    },
    [subject],
  );
  return trial?.subject === subject ? trial?.merge : undefined;
}
