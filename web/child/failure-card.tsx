import type { JSX, TargetedSubmitEvent } from "preact";
import { useState } from "preact/hooks";
import { type FailureKind, START_ANEW } from "../../src/failures/failure.js";
import { formatTime } from "../../src/format.js";
import type { Child } from "../../src/records.js";
import { call } from "../daemon/calls.js";
import { useAnswer } from "../daemon/polls.js";
import { ErrorMessage, useAction } from "../parts/action.js";
import { AgentOptions } from "../parts/agent-options.js";
import { Icon } from "../parts/icon.js";
import { joinWithDots } from "../parts/labels.js";

const GO_ON = "Go on from where the work stopped, without repeating finished steps, and give the whole result.";

const TITLES: Partial<Record<FailureKind, string>> = {
  blocked: "An earlier task has not landed",
  quota: "Usage limit reached",
  rate_limit: "Rate limit reached",
  billing: "The provider wants payment",
  auth: "The agent is not signed in",
  model: "The model is not available",
  overloaded: "The provider is overloaded",
  network: "The provider cannot be reached",
  launch: "The agent did not start",
  crashed: "The agent crashed",
  timeout: "It ran out of time",
  stalled: "The agent fell silent",
  budget: "Its budget is spent",
  check: "Its check failed",
  interrupted: "It was interrupted",
};

/** Why the last run failed, and the three ways on. */
export function FailureCard({ child }: { child: Child }): JSX.Element | null {
  const { id } = child;
  const report = useAnswer("show", { id }).answer?.report;
  const { busy, errorMessage, run } = useAction();
  const [choosing, setChoosing] = useState(false);
  if (report?.state !== "failed") return null;
  const { kind, message, hint, provider } = report.error;
  const model = [provider?.providerId, provider?.modelId].filter(Boolean).join("/") || child.model;
  const resetAt = provider?.resetAt;
  const isAhead = resetAt !== undefined && Date.parse(resetAt) > Date.now();
  const resume = (how: { agent?: string; afterReset?: boolean }): void =>
    run(() => call("send", { id, prompt: GO_ON, ...how }));

  return (
    <section class="card" data-tone="failed" aria-label="Failure">
      <h3>
        <Icon name="failed" /> {TITLES[kind] ?? "The run failed"}
      </h3>
      <dl>
        <dt>{model ? "Model" : "Agent"}</dt>
        <dd>{joinWithDots(model, report.agent)}</dd>
        {resetAt && <dt>{isAhead ? "Resets" : "Has reset"}</dt>}
        {resetAt && <dd>{formatTime(resetAt)}</dd>}
      </dl>
      <p class="facts">{hint}</p>
      <details>
        <summary>
          <Icon name="chevron" /> Details
        </summary>
        <pre>{`${kind}: ${message}`}</pre>
        {provider?.remediationUrl && (
          <a href={provider.remediationUrl} target="_blank" rel="noreferrer">
            Manage the limit
          </a>
        )}
      </details>
      {hint !== START_ANEW && (
        <div class="buttons">
          <button
            type="button"
            class={isAhead || kind === "model" ? "" : "primary"}
            disabled={busy}
            onClick={() => resume({})}
          >
            Resume
          </button>
          {isAhead && (
            <button type="button" class="primary" disabled={busy} onClick={() => resume({ afterReset: true })}>
              Wait for the reset
            </button>
          )}
          <button type="button" aria-expanded={choosing} onClick={() => setChoosing(!choosing)}>
            Use another agent
          </button>
        </div>
      )}
      {choosing && <Successor onChosen={(agent) => resume({ agent })} />}
      {errorMessage}
    </section>
  );
}

function Successor({ onChosen }: { onChosen(agent: string): void }): JSX.Element {
  const { answer: catalog, error } = useAnswer("agents", {});
  function onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    onChosen([form.get("agent"), String(form.get("model")).trim()].filter(Boolean).join(":"));
  }
  if (error) return <ErrorMessage message={error} />;
  return (
    <form class="buttons" onSubmit={onSubmit}>
      <select name="agent" aria-label="Agent to take over" required>
        <option value="">Choose an agent</option>
        <AgentOptions catalog={catalog} />
      </select>
      <input name="model" aria-label="Its model" placeholder="Model (optional)" autocomplete="off" />
      <button type="submit">Hand over</button>
    </form>
  );
}
