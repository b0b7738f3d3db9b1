import type { ContentBlock } from "@agentclientprotocol/sdk";
import { fail } from "../../failures/describe.js";
import type { Failure } from "../../failures/failure.js";
import type { Seat } from "../../lifecycle/driver.js";
import type { Turn } from "../../lifecycle/settlement.js";
import type { Verdict } from "../../permissions/desk.js";
import type { Action } from "../../permissions/policy.js";
import { type Connection, describeExit, type Loss } from "./connection.js";
import type { Dialect } from "./dialect.js";
import { isRecord, numberAt, textAt } from "./json.js";
import { actionOf, responseFor } from "./permission.js";
import { failureOfReply } from "./reply.js";
import { Trouble } from "./trouble.js";
import { Updates } from "./updates.js";

/** An open ACP session, and what its turns need. */
export interface Conversation {
  seat: Seat;
  connection: Connection;
  dialect: Dialect;
  session: string;
  patience: number;
  ask(turn: Turn, action: Action): Promise<Verdict>;
  /** The agent's running total, in dollars. */
  onCost(total: number): void;
}

/**
 * Sends one prompt. Its reply, the dialect's watch and the loss of the process each try to settle the turn; if
 * anything but the reply does, the agent is told to stop. Resolves when the prompt is no longer out.
 */
export function runTurn(conversation: Conversation, turn: Turn, prompt: ContentBlock[]): Promise<void> {
  const { seat, connection, dialect, session } = conversation;
  const updates = new Updates(seat);
  const trouble = new Trouble(seat, turn, conversation.patience);
  const watch = dialect.watch?.({ turn, session, sentAt: seat.clock.now(), trouble });
  let saidWhenDenied: number | undefined;

  return new Promise((resolve) => {
    const keepPrompt = turn.onSettled(() => connection.cancel(session));
    const end = (failure: Failure | undefined): void => {
      const error = trouble.certain ?? failure;
      keepPrompt();
      turn.settle(error ? { state: "failed", error } : { state: "completed" });
      resolve();
    };

    connection.prompt(
      { sessionId: session, prompt },
      {
        onNotification(method, params) {
          if (!turn.result) watch?.onNotification?.(method, params);
          if (method !== "session/update" || !isRecord(params.update)) return;
          if (updates.record(params.update)) trouble.progressed();
          const cost = numberAt(params.update, "cost", "amount");
          if (cost !== undefined && textAt(params.update, "cost", "currency") === "USD") conversation.onCost(cost);
        },
        onStderr(line) {
          if (!turn.result) watch?.onStderr?.(line);
        },
        async onPermission(request) {
          trouble.progressed();
          const verdict = await conversation.ask(
            turn,
            actionOf(request, updates.openTools.get(request.toolCall.toolCallId)),
          );
          const response = responseFor(request, verdict);
          const granted = verdict === "allowed" && response.outcome.outcome === "selected";
          if (verdict === "allowed" && !granted) seat.warn("The agent offered no way to allow an action just once.");
          if (!granted) saidWhenDenied = updates.said;
          return response;
        },
        onReply(reply) {
          seat.spend({
            inputTokens: numberAt(reply, "result", "usage", "inputTokens"),
            outputTokens: numberAt(reply, "result", "usage", "outputTokens"),
          });
          const endedByDenial = saidWhenDenied === updates.said;
          end(
            failureOfReply(reply, {
              now: seat.clock.now(),
              acted: updates.acted,
              endedByDenial,
              trouble: trouble.latest,
            }),
          );
        },
        onLost: (loss) => end(failureOfLoss(conversation, loss)),
      },
    );
  });
}

function failureOfLoss({ connection, dialect }: Conversation, loss: Loss): Failure {
  if ("failure" in loss) return loss.failure;
  const lastWords = dialect.privateStderr ? [] : connection.stderrTail;
  return fail("crashed", [`The agent ${describeExit(loss.exit)} in the middle of its turn.`, ...lastWords].join("\n"));
}
