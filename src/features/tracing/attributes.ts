// All that a span says. Ids, names, counts and kinds only: never what a person, an agent or a provider wrote.
import type { Attributes } from "@opentelemetry/api";
import { knownAgent } from "../../config/known-agents.js";
import type { ChildRow, RunRow, TurnResult } from "../../lifecycle/index.js";
import { runnerOf } from "../feature.js";

/** Of a run and of its turns. A fallback changes the agent, and an agent names its model late. */
export function identity({ id, name, ancestors, spec, model }: ChildRow, run: RunRow): Attributes {
  return {
    "gen_ai.agent.name": spec.agent,
    "gen_ai.conversation.id": id,
    "gen_ai.request.model": spec.model ?? model,
    "gen_ai.response.model": model,
    "brood.child.name": name,
    "brood.child.parent": ancestors[0],
    "brood.run": run.number,
  };
}

/** Of a run alone, so that a sum over spans counts each token once. */
export function invocation(child: ChildRow, { usage }: RunRow): Attributes {
  return {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.provider.name": providerOf(child),
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "brood.cost_usd": usage?.costUsd,
  };
}

export function ending(result: TurnResult): Attributes {
  return { "brood.outcome": result.state, "error.type": result.state === "failed" ? result.error.kind : undefined };
}

/** The conventions require one, to the best of our knowledge. OpenCode's models read "provider/model". */
function providerOf(child: ChildRow): string {
  const runner = runnerOf(child) ?? child.spec.agent;
  return knownAgent(runner)?.provider ?? /^([^/]+)\//.exec(child.model ?? child.spec.model ?? "")?.[1] ?? runner;
}
