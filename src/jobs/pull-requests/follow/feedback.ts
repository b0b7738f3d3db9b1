// Reading what has come in on a pull request, and storing it for the author that it is about.
import { frameMaterial, printable } from "../../../lifecycle/index.js";
import { taskOf } from "../../tasks.js";
import type { Forge } from "../forge/forge.js";
import type { CiCheck } from "../forge/kind.js";
import { fetchTips } from "../remote.js";
import { type Feedback, isKnownFeedback, type OpenRow, saveFeedback } from "../tables.js";
import type { Target } from "../target.js";
import { authorOfFailure, authorOfLine, lineOf } from "./blame.js";
import { leaveToPerson, tell } from "./news.js";
import { isReply, LEFT_TO_A_PERSON } from "./replies.js";

export type ForgeTarget = Target & { forge: Forge };

const LONGEST_LOG = 8000;
const LONGEST_LINE = 500;

export async function readComments(target: ForgeTarget, row: OpenRow): Promise<void> {
  const { call, job, git, forge, clear } = target;
  const { number: pull, head } = row.pull;
  const isNew = (id: string): boolean => !isKnownFeedback(call, job.id, pull, id);
  const comments = (await forge.reviewComments(pull)).filter(
    ({ id, text, isResolved }) => isNew(id) && !isReply(text) && !isResolved,
  );
  const writers = new Set<string>();
  for (const author of new Set(comments.map((comment) => comment.author)))
    if (await forge.mayWrite(author)) writers.add(author);
  const { base = "" } = writers.size > 0 ? await fetchTips(target) : {};

  for (const comment of comments) {
    const { id, author, path, line, url } = comment;
    const place = path === undefined ? "review" : `comment on ${path}${line ? `:${line}` : ""}`;
    const feedback = {
      job: job.id,
      pull,
      id,
      about: printable(`${author}'s ${place}`),
      comment: { ...comment, text: "" },
    };
    if (!writers.has(author)) {
      saveFeedback(call, { ...feedback, state: "over" });
      tell(target, row, `${feedback.about} is passed over, since the forge does not show that they may write there.`);
      continue;
    }
    const code = await lineOf(git, base, comment);
    const quoted =
      code === undefined
        ? ""
        : `The line${comment.isOnBase ? ", as it was before" : ""}: ${code.trim().slice(0, LONGEST_LINE)}\n\n`;
    const material = frameMaterial(
      "comment",
      { author, path, line: line?.toString() },
      await clear(quoted + comment.text),
    );
    assign(
      target,
      row,
      { ...feedback, material },
      await authorOfLine(git, base, head, comment),
      `is about no one task's work: ${url}`,
    );
  }
}

/** Gives whether a check is still running. */
export async function readChecks(target: ForgeTarget, row: OpenRow): Promise<boolean> {
  const { call, job, git, forge, clear } = target;
  const { number: pull, head } = row.pull;
  const checks = await forge.checks(head);
  const idOf = ({ name }: CiCheck): string => `check ${head} ${name}`;
  const isNew = (check: CiCheck): boolean =>
    check.state === "failed" && !isKnownFeedback(call, job.id, pull, idOf(check));
  const tips = checks.some(isNew) ? await fetchTips(target) : undefined;
  // A failure of a commit that the branch has left behind is no news.
  if (tips && tips.branches.get(row.branch) === head) {
    const ofBase = await forge.checks(tips.base);
    for (const check of checks) {
      if (!isNew(check)) continue;
      const log = (await clear(printable(await check.log()))).trim().slice(-LONGEST_LOG);
      const material = frameMaterial("ci", { check: check.name }, log || "It has no log.");
      const feedback = {
        job: job.id,
        pull,
        id: idOf(check),
        about: printable(`the failed check ${check.name}`),
        material,
      };
      const failsOnBase = ofBase.some(
        (other) => other.state === "failed" && withoutTrigger(other) === withoutTrigger(check),
      );
      const child = failsOnBase ? undefined : await authorOfFailure(git, tips.base, head, log);
      assign(
        target,
        row,
        feedback,
        child,
        failsOnBase ? `fails on ${row.base} too.` : "does not show which task is at fault.",
      );
    }
  }
  return checks.some(({ state }) => state === "pending");
}

/** Gitea ends a check's name with the event that began it. */
function withoutTrigger({ name }: CiCheck): string {
  return name.replace(/ \((?:push|pull_request)\)$/, "");
}

function assign(
  target: Target,
  row: OpenRow,
  feedback: Omit<Feedback, "state">,
  id: string | undefined,
  otherwise: string,
): void {
  const { call, job } = target;
  const child = id === undefined ? undefined : call.life.store.child(id);
  if (child && taskOf(call, child)?.job === job.id) {
    saveFeedback(call, { ...feedback, state: "new", child: id });
    return;
  }
  saveFeedback(call, { ...feedback, state: "decided", reply: LEFT_TO_A_PERSON });
  leaveToPerson(target, row, `This is for you: ${feedback.about} ${otherwise}`);
}
