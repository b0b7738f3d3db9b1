import { type Clock, fail, messageOf } from "../../../lifecycle/index.js";
import { type Answer, questionWith } from "../../question.js";
import type { WatchedTurn } from "../dialect.js";
import { dig, listAt, textAt } from "../json.js";
import type { OpenCodeServer } from "./http-client.js";

const LOOK_AGAIN = 50;
const MOST_LOOKS = 200;

/**
 * OpenCode's `question` tool waits for an answer that only its HTTP server takes. Gives the function that is to see
 * each update of the turn.
 */
export function watchQuestions(watched: WatchedTurn, server: OpenCodeServer, clock: Clock): (update: unknown) => void {
  const { turn, session } = watched;
  /** The calls of that tool that have not ended, and whether each is being answered. */
  const calls = new Map<string, boolean>();

  /** A call is announced a little before the server lists its questions. */
  async function answerCall(id: string): Promise<void> {
    const isOfCall = (each: unknown) => textAt(each, "sessionID") === session && textAt(each, "tool", "callID") === id;
    for (let looks = 0; calls.has(id) && !turn.result; looks++) {
      if (looks === MOST_LOOKS) throw new Error("its server does not list it");
      const listed = listAt(await server.call("GET", "/question")).find(isOfCall);
      if (listed) return reply(listed, watched, server);
      await new Promise<void>((resolve) => clock.after(LOOK_AGAIN, resolve));
    }
  }

  return (update) => {
    const [id = "", status] = [textAt(update, "toolCallId"), textAt(update, "status")];
    if (dig(update, "sessionUpdate") === "tool_call" && dig(update, "title") === "question") calls.set(id, false);
    if (status === "completed" || status === "failed") calls.delete(id);
    if (status !== "in_progress" || calls.get(id) !== false) return;
    calls.set(id, true);
    answerCall(id).catch((error) => {
      const message = `OpenCode asked a question that cannot be answered: ${messageOf(error)}`;
      turn.settle({ state: "failed", error: fail("protocol", message) });
    });
  };
}

/** To reject the questions would end the turn, so one that gets no answer is answered with what to do then. */
async function reply(listed: unknown, { turn, askUser }: WatchedTurn, server: OpenCodeServer): Promise<void> {
  const answers: Answer[] = [];
  for (const asked of listAt(listed, "questions")) {
    const choices = listAt(asked, "options").map((option) => ({
      label: textAt(option, "label") ?? "",
      description: textAt(option, "description"),
    }));
    const question = questionWith(textAt(asked, "question") ?? "", choices, dig(asked, "multiple") === true);
    const last = answers.at(-1);
    answers.push(last?.outcome === "expired" ? last : await askUser({ ...question, takesWords: true }));
    if (turn.result) return;
  }
  const path = `/question/${encodeURIComponent(textAt(listed, "id") ?? "")}/reply`;
  await server.call("POST", path, { answers: answers.map(({ text }) => [text]) });
}
