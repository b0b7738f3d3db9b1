// The one reply that a comment gets. Each ends in a mark, since the token's user may also write comments of their own.
import { closingNothing } from "../../../landing/index.js";
import { truncate } from "../../../lifecycle/index.js";
import { digestOf } from "../../jobs.js";
import { code } from "../../status-markdown.js";
import type { Forge } from "../forge/forge.js";
import { ForgeError } from "../forge/rest.js";
import type { Feedback } from "../tables.js";

export const LEFT_TO_A_PERSON = "broodkit has left this to a person.";

const LONGEST_QUOTE = 400;

/** A person's quote of a reply has the mark too, but not at the start of a line. */
export function isReply(text: string): boolean {
  return /^<!-- broodkit: reply \w+ -->/m.test(text);
}

/** What an author has said, which must be cleared of secrets, as text that mentions nobody and closes nothing. */
export function quoted(said: string): string {
  const start = truncate(said.trim(), LONGEST_QUOTE);
  return start && ` Its author says: ${code(closingNothing(start === said.trim() ? start : `${start}…`))}`;
}

/** Posts the reply unless it is there, as after a crash. Gives false if the forge will not take it. */
export async function replyOnce(forge: Forge, { job, pull, id, comment, reply }: Feedback): Promise<boolean> {
  if (!comment || !reply) return true;
  const mark = `<!-- broodkit: reply ${digestOf(job, pull, id)} -->`;
  try {
    const isThere = (await forge.commentTexts(pull)).some((text) => text.includes(mark));
    if (!isThere) await forge.reply(pull, comment, `${reply}\n\n${mark}`);
    return true;
  } catch (error) {
    // The comment may have been deleted, or the conversation locked.
    if (error instanceof ForgeError && error.code === "refused" && error.status !== 401) return false;
    throw error;
  }
}
