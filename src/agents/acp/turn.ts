import type { ContentBlock, RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { type Failure, fail, failureOf, type RunContext, type Turn } from "../../lifecycle/index.js";
import { describeExit } from "../../system/tree.js";
import type { Answer, OwnQuestion } from "../question.js";
import { isSlashCommand } from "../slash-command.js";
import type { Action, Verdict } from "../tool-call.js";
import type { Connection, Loss, PromptListener } from "./connection.js";
import type { Dialect } from "./dialect.js";
import { elicit } from "./elicitation.js";
import { InOrder } from "./in-order.js";
import { isRecord, type Json, numberAt, textAt } from "./json.js";
import type { Leftovers } from "./leftovers.js";
import { actionOf, callOf, ownToolByTitle, responseFor } from "./permission-request.js";
import { ProviderRetries } from "./provider-retries.js";
import { failureOfReply } from "./reply.js";
import { watchForStall } from "./stall.js";
import { Updates } from "./updates.js";
import { type Meter, tokensOf } from "./usage-meter.js";

/** A flood of tool calls must not use up the connections that other runs need. */
const MOST_LOOK_UPS = 4;

/** An open ACP session, and what its turns need. */
export interface Conversation {
  context: RunContext;
  connection: Connection;
  dialect: Dialect;
  session: string;
  patience: number;
  /** The names of the tools that the agent was given by us, which need no approval. */
  ownTools: string[];
  ask(turn: Turn, action: Action): Promise<Verdict>;
  /** For the agent's own way of asking the person. Never rejects. */
  askUser(turn: Turn, question: OwnQuestion): Promise<Answer>;
  stallTimeout: number;
  meter: Meter;
  answeredBy(model: string): void;
  leftovers: Leftovers;
  /** Called with each update after it is recorded. */
  onEditorUpdate?(update: Json): void;
}

/**
 * Sends one prompt. Its reply, the dialect's watch, a stall and the loss of the process each try to settle the turn;
 * if anything but the reply does, the agent is told to stop. Resolves when the prompt is no longer out.
 */
export function runTurn(conversation: Conversation, turn: Turn, prompt: ContentBlock[]): Promise<void> {
  const { context, connection, dialect, session, meter, answeredBy } = conversation;
  const updates = new Updates(context, (call) => conversation.leftovers.noteCall(call));
  const events = new InOrder((error) => turn.settle({ state: "failed", error: failureOf(error) }));
  const retries = new ProviderRetries(context, turn, conversation.patience);
  const watch = dialect.watch?.({ turn, session, sentAt: context.clock.now(), retries, meter, answeredBy, askUser });
  let asking = 0;
  let lookUps = 0;
  let saidWhenDenied: number | undefined;
  const isBusy = (): boolean => asking > 0 || [...updates.openTools.values()].some(isRunning) || retries.waiting;
  const noteActivity = watchForStall(context, turn, conversation.stallTimeout, isBusy);
  meter.beginTurn();

  function onUpdate(update: Json): void {
    if (watch?.isErrorText?.(update)) return;
    if (updates.record(update)) {
      retries.progressed();
      noteActivity();
    }
    conversation.onEditorUpdate?.(update);
    const cost = numberAt(update.cost, "amount");
    if (cost !== undefined && textAt(update, "cost", "currency") === "USD") meter.setCost(cost);
    if (update.sessionUpdate !== "tool_call" || lookUps === MOST_LOOK_UPS) return;
    lookUps++;
    void lookUpTotals(conversation).finally(() => lookUps--);
  }

  async function onPermission(request: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (events.pending) await events.pending;
    retries.progressed();
    asking++;
    const call = callOf(request, updates.openTools.get(request.toolCall.toolCallId));
    const own = conversation.ownTools.includes((dialect.ownTool ?? ownToolByTitle)(call, request) ?? "");
    const action = actionOf(dialect.correctCall?.(call, request) ?? call);
    const verdict = own && !turn.result ? "allowed" : await conversation.ask(turn, action);
    asking--;
    noteActivity();
    const response = responseFor(request, verdict);
    if (verdict === "allowed" && response.outcome.outcome === "selected") return response;
    if (verdict === "allowed") context.warn("The agent offered no way to allow an action just once.");
    saidWhenDenied = updates.said;
    // Not every agent says that a call which was denied has ended.
    updates.closeTool(request.toolCall.toolCallId);
    return response;
  }

  async function askUser(question: OwnQuestion): Promise<Answer> {
    if (events.pending) await events.pending;
    retries.progressed();
    asking++;
    const answer = await conversation.askUser(turn, question);
    asking--;
    noteActivity();
    return answer;
  }

  function failureIn(reply: Json): Failure | undefined {
    const seen = { now: context.clock.now(), acted: updates.acted, endedByDenial: saidWhenDenied === updates.said };
    return watch?.onReply?.(reply) ?? failureOfReply(reply, { ...seen, retries: retries.latest });
  }

  return new Promise((resolve) => {
    const skipCancel = turn.onSettled(() => connection.cancel(session));
    const end = (failure: Failure | undefined): void => {
      const error = retries.certain ?? failure;
      meter.priceTheRest();
      // An agent may answer a command of its own without asking a model.
      if (!error && !turn.result && !isSlashCommand(textAt(prompt[0], "text") ?? "")) meter.noteAnswer();
      turn.settle(error ? { state: "failed", error } : { state: "completed" });
      resolve(lookUpTotals(conversation));
    };
    const listener: PromptListener = {
      onPermission,
      onElicitation: (request) => elicit(request, askUser),
      onNotification(method, params) {
        events.run(() => {
          if (!turn.result) watch?.onNotification?.(method, params);
          if (method !== "session/update" || !isRecord(params.update)) return undefined;
          const update = watch?.revise?.(params.update) ?? params.update;
          return update instanceof Promise ? update.then(onUpdate) : onUpdate(update);
        });
      },
      onStderr: (line) => events.run(() => turn.result ?? watch?.onStderr?.(line)),
      onReply(reply) {
        skipCancel();
        const model = dialect.modelOf?.(reply);
        if (model) answeredBy(model);
        meter.setTurnTokens((dialect.tokensOf ?? tokensOf)(reply));
        events.run(() => end(turn.result ? undefined : failureIn(reply)));
      },
      onLost(loss) {
        skipCancel();
        events.run(() => end(failureOfLoss(conversation, loss)));
      },
    };
    connection.prompt({ sessionId: session, prompt }, listener);
  });
}

async function lookUpTotals({ connection, dialect, session, meter }: Conversation): Promise<void> {
  const totals = connection.alive ? await dialect.totalsOf?.(session) : undefined;
  if (!totals) return;
  meter.raiseTo(totals);
  meter.priceTheRest();
}

function failureOfLoss({ connection, dialect }: Conversation, loss: Loss): Failure {
  if ("failure" in loss) return loss.failure;
  const stderr = dialect.privateStderr ? [] : connection.stderrTail;
  return fail("crashed", [`The agent ${describeExit(loss.exit)} in the middle of its turn.`, ...stderr].join("\n"));
}

/** Agents announce a call when the model begins it, with empty input. If the model goes silent there, nothing runs. */
function isRunning(call: Json): boolean {
  const hasNoInput = isRecord(call.rawInput) && Object.keys(call.rawInput).every((key) => key === "cwd");
  return !(call.status === "pending" && hasNoInput && ownToolByTitle(call) !== "wait_agents");
}
