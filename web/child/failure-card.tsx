import type { JSX } from "preact";
import { type FailureKind, START_ANEW } from "../../src/failures/failure.js";
import { formatTime } from "../../src/format.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { call } from "../daemon/calls.js";
import { useAnswer } from "../daemon/polls.js";
import { useAction } from "../parts/action.js";
import { Icon } from "../parts/icon.js";
import { joinWithDots, withLocalTimes } from "../parts/labels.js";
import { SteadyButton } from "../parts/steady-button.js";
import { Output } from "../transcript/code.js";
import { GO_ON, HandOver } from "./hand-over.js";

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
export function FailureCard({ standing: { child, reason, output } }: { standing: Standing }): JSX.Element | null {
  const { id } = child;
  const report = useAnswer("show", { id }).answer?.report;
  const { busy, errorMessage, run } = useAction();
  if (report?.state !== "failed") return null;
  const { kind, message, hint, provider } = report.error;
  const model = [provider?.providerId, provider?.modelId].filter(Boolean).join("/") || child.model;
  const resetAt = provider?.resetAt;
  const isAhead = resetAt !== undefined && Date.parse(resetAt) > Date.now();
  const canWait = isAhead || (resetAt === undefined && (kind === "quota" || kind === "rate_limit"));
  const resume = (afterReset: boolean): void => run(() => call("send", { id, prompt: GO_ON, afterReset }));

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
      <p class="facts">{withLocalTimes(hint ?? "")}</p>
      <details>
        <summary>
          <Icon name="chevron" /> Details
        </summary>
        <pre>{withLocalTimes(`${kind}: ${output ? reason : message}`)}</pre>
        {output && <Output text={output} />}
        {provider?.remediationUrl && (
          <a href={provider.remediationUrl} target="_blank" rel="noreferrer">
            Manage the limit
          </a>
        )}
      </details>
      {hint !== START_ANEW && kind !== "budget" && (
        <div class="buttons">
          <SteadyButton class={canWait || kind === "model" ? "" : "primary"} isOff={busy} onPress={() => resume(false)}>
            Resume
          </SteadyButton>
          {canWait && (
            <SteadyButton class="primary" isOff={busy} onPress={() => resume(true)}>
              Wait for the reset
            </SteadyButton>
          )}
          <HandOver child={id} />
        </div>
      )}
      {errorMessage}
    </section>
  );
}
