import { type Core, optionsOf } from "../../features/feature.js";
import { truncate } from "../../lifecycle/frame.js";
import {
  type Lifecycle,
  printable,
  type Run,
  type RunRow,
  readChain,
  type Span,
  textOf,
} from "../../lifecycle/index.js";
import { BEFORE_BACKGROUND } from "../../plans/plan.js";
import type { Stores } from "../../store/child-table.js";
import type { Git } from "../../system/git.js";
import { secretsCleaner } from "../secrets.js";
import { verdictsOf } from "../verdicts.js";
import type { Candidate } from "./candidate.js";
import { hasLandedIn } from "./commits.js";
import { type CommitOptions, type Names, subjectFrom } from "./subject.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** What the child said of its task before any gate objected. What it says after that may tell only of a mend. */
    firstAnswer?: Span;
  }
}

declare module "../verdicts.js" {
  interface Notes {
    /** The commit's message, as the project's hooks have passed it. */
    message?: string;
  }
}

const LONGEST_TASK = 1500;
const LONGEST_BODY = 4000;
/** More than is kept, so that a secret is cleared before the cut can halve it. */
const LONGEST_READ = 4 * LONGEST_BODY;
const MOST_COMMITS = 20;
const CLOSING_KEYWORD =
  /\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?):?\s{1,9}(?=[\w./-]{0,200}[#!]\d|GH-\d|https?:)/gi;
const SUBJECTS = "--format=* %<(200,trunc)%s";

type Work = Pick<Candidate, "author" | "worktree" | "terms" | "change" | "env">;

/** The message that the project's hooks have passed for this change, or else ours, with the gates that were overruled. */
export async function commitMessage(core: Core, git: Git, work: Work): Promise<string> {
  if (work.change.message) return work.change.message;
  const latest = new Map(verdictsOf(core, work.author.id).map((verdict) => [verdict.gate, verdict]));
  const { tree, message } = latest.get("hooks") ?? {};
  const text = (tree === work.change.tree && message) || (await draftMessage(core, git, work));
  const overruled = [...latest.values()].filter(({ state }) => state === "overruled");
  const trailers = overruled.map(({ gate }) => `Brood-Overruled: ${gate}\n`).join("");
  return /^Brood-Child:/m.test(text)
    ? text.replace(/^(?=Brood-Child:)/m, trailers)
    : `${text}\n${trailers}${trailerOf(work)}\n`;
}

/** A subject, what the child said, its task and its own commits, unless the author has `written` a message. */
export async function draftMessage(core: Core, git: Git, work: Work, written?: string): Promise<string> {
  const { author, worktree, terms, change, env } = work;
  const clear = await secretsCleaner(core, worktree, env);
  const cleared = (text: string): Promise<string> => clear(printable(text));
  if (written !== undefined) return messageOf([unforged(truncate(await cleared(written), LONGEST_BODY))], work);

  const listing = ["log", "--no-show-signature", "--no-merges", "--reverse", `-${MOST_COMMITS}`, SUBJECTS];
  const commits = change.head === change.base ? "" : await git.run([...listing, change.head, `^${change.base}`, "--"]);
  const report = closingNothing(truncate(await cleared(reportOfWork(core, author)), LONGEST_BODY));
  const { title, label, issue } = optionsOf<CommitOptions>(author);
  const [prompt, own] = [await cleared(firstPromptOf(core, author)), closingNothing(unforged(await cleared(commits)))];
  const names: Names = {
    ...{ title: title && (await cleared(title)), label: label && (await cleared(label)), prompt },
    subjects: own.split("\n").flatMap((line) => line.slice("* ".length) || []),
    files: async () => (await git.changedPaths(change.base, change.tree)).map(printable),
  };
  const subject = terms.message === undefined ? await subjectFrom(names) : await clear(terms.message);

  const rest = (prompt.startsWith(subject) ? prompt.slice(subject.length) : prompt).trim();
  // Quoted, no line of the task can pass for a comment of git's or for a trailer.
  const task = rest && `The task was:\n\n${truncate(rest, LONGEST_TASK).replace(/^/gm, "> ")}`;
  return messageOf([...[subject, report, task].map(unforged), own, issue ? `Closes #${issue}` : ""], work);
}

/** What the child was first asked, less what a plan tells every task. */
function firstPromptOf({ life }: Core, { id, task }: Candidate["author"]): string {
  for (const { kind, child, text = "" } of readChain(life.store, id)) {
    if (kind === "prompt" && child === id) return text.slice(0, LONGEST_READ).split(BEFORE_BACKGROUND)[0] ?? "";
  }
  return task;
}

function messageOf(paragraphs: string[], work: Work): string {
  return `${[...paragraphs, trailerOf(work)].flatMap((part) => part.trim() || []).join("\n\n")}\n`;
}

function trailerOf({ author }: Work): string {
  return `Brood-Child: ${author.id} (${author.spec.agent})`;
}

/** An agent's words, in which "fixes #12" closes no issue. A forge needs the reference right after the keyword. */
export function closingNothing(text: string): string {
  return text.replace(CLOSING_KEYWORD, "$&issue ");
}

/** An agent's words, which cannot pass for a trailer of ours. */
function unforged(text: string): string {
  return text.replace(/ +$/gm, "").replace(/^(?=brood-\w+:)/gim, "> ");
}

/**
 * Has a run that is given an objection remember the answer that came before, in the `earlier` run or in itself. For
 * work that is to land, the report then begins with that answer, unless a schema makes the last message the result.
 */
export function keepFirstAnswer(life: Lifecycle, run: Run, earlier: RunRow, isToLand: boolean): void {
  const firstAnswer = earlier.firstAnswer ?? earlier.findings ?? life.store.lastSaid(earlier.child, earlier.number);
  const hasSchema = optionsOf<{ schema?: unknown }>(life.child(earlier.child)).schema !== undefined;
  run.save({ firstAnswer, preface: isToLand && !hasSchema ? firstAnswer : undefined });
}

/** The child's first answer since its work last landed, and then its last message. */
function reportOfWork(stores: Stores, { id, run }: Candidate["author"]): string {
  const { store } = stores.life;
  let preface: Span | undefined;
  for (let number = run; number > 0 && (number === run || !hasLandedIn(stores, id, number)); number--) {
    const row = store.run(id, number);
    preface =
      row?.firstAnswer ?? (row?.outcome?.state === "completed" ? (row.findings ?? row.said) : undefined) ?? preface;
  }
  const { findings } = store.run(id, run) ?? {};
  return textOf(store, { child: id, preface, findings, said: store.lastSaid(id, run) }, LONGEST_READ);
}
