import { type Answer, type OwnQuestion, type Question, USE_JUDGEMENT } from "../../agents/question.js";
import type { Item, Received, Run, Turn } from "../../lifecycle/index.js";
import { abortable, addressOf, BroodError, promptAgain, record, take } from "../../lifecycle/index.js";
import type { Request } from "../events/index.js";
import { type Call, type Core, optionsOf } from "../feature.js";
import { type OnReply, type OpenRequest, openRequests, type Reply } from "./open-requests.js";

const MOST_OPEN = 10;

/**
 * `ask_user`. The answer goes to the child's inbox, from which this call takes it. If the call has ended by then, the
 * next turn carries it.
 */
export async function askWithTool(call: Call & Core, question: Question): Promise<Received<string>> {
  const { life } = call;
  const by = call.actor();
  const run = life.live.get(by.child ?? "");
  if (!run?.turn || run.turn !== by.turn)
    throw new BroodError("refused", "Only a child can ask, and only in its turn.");
  if (openRequests(call).all.filter(({ child }) => child === by.child).length >= MOST_OPEN) {
    throw new BroodError("refused", `You have ${MOST_OPEN} questions open. End your turn, and wait for their answers.`);
  }
  const answered = new Promise<Item | undefined>((resolve) => {
    ask(call, run, question, (reply) => resolve(deliver(call, run, question.question, reply)));
  });
  const { id = "" } = (await abortable(answered, call.signal)) ?? {};
  const item = life.store.item(id);
  const lease = item?.state === "unread" ? take(life, by, [item]) : undefined;
  const value = lease && item?.content.type === "prompt" ? item.content.text : "The answer is in your next turn.";
  return { value, lease };
}

/** An agent's own way of asking, which lasts no longer than its turn. */
export function askInTurn(core: Core, run: Run, turn: Turn, question: OwnQuestion): Promise<Answer> {
  return new Promise((resolve) => {
    if (turn.result) return resolve({ outcome: "cancelled", text: "" });
    const open = ask(core, run, question, (reply) => {
      const told = answerText(run, question.question, reply) ?? "";
      if (told && reply.outcome !== "answered" && !question.takesWords) promptAgain(core.life, run, told);
      else if (told) record(core.life, run, { kind: "notice", text: told });
      if (reply.outcome === "answered") resolve(reply);
      else resolve({ outcome: reply.outcome === "approved" ? "cancelled" : reply.outcome, text: told });
    });
    turn.onSettled(() => open?.close({ outcome: "cancelled" }));
  });
}

/** A run that goes on after a restart still waits for its answer. Any other request is cancelled. */
export function takeUpRequest(core: Core, run: Run, request: Request): void {
  openRequests(core).hold(run, request, (reply) => deliver(core, run, request.asks, reply));
}

function ask(core: Core, run: Run, { question, options }: Question, onReply: OnReply): OpenRequest | undefined {
  const { timeout } = optionsOf<{ policy: { timeout: number } }>(core.life.child(run.child.id)).policy;
  if (timeout > 0) {
    const wanted = { kind: "question", asks: question, ...(options?.length && { options }) } as const;
    return openRequests(core).open(run, wanted, timeout, onReply);
  }
  onReply({ outcome: "expired" });
  return undefined;
}

function deliver({ life }: Core, run: Run, question: string, reply: Reply): Item | undefined {
  const text = answerText(run, question, reply);
  if (!text) return undefined;
  const item = promptAgain(life, run, text);
  life.changes.announce(addressOf(run.child.id));
  return item;
}

/** What the agent is told. A question that got no answer is a warning in the report too. */
function answerText(run: Run, question: string, reply: Reply): string | undefined {
  const quoted = JSON.stringify(question.length > 200 ? `${question.slice(0, 200)}…` : question);
  if (reply.outcome === "cancelled") return undefined;
  if (reply.outcome === "answered") return `The user has answered your question ${quoted}:\n\n${reply.text}`;
  run.warn(`Its question got no answer: ${quoted}`);
  const why =
    reply.outcome === "denied" ? `The user declined${reply.reason ? ` (${reply.reason})` : ""}` : "Nobody was there";
  return `${why} to answer your question ${quoted}. ${USE_JUDGEMENT}`;
}
