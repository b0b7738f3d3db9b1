import { join } from "node:path";
import { type Core, optionsOf } from "../../features/feature.js";
import { truncate } from "../../lifecycle/frame.js";
import {
  type Environment,
  type Lifecycle,
  printable,
  type Run,
  type RunRow,
  type Span,
  textOf,
} from "../../lifecycle/index.js";
import type { Stores } from "../../store/child-table.js";
import { Git } from "../../system/git.js";
import { withoutSecrets } from "../../system/secrets.js";
import { includedVariables, originalOf, sourceOf } from "../../worktrees/index.js";
import { verdictsOf } from "../verdicts.js";
import type { Candidate } from "./candidate.js";
import { hasLandedIn } from "./commits.js";

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** What the child said of its task before any gate objected. What it says after that may tell only of a mend. */
    firstAnswer?: Span;
  }
}

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 4000;
/** More than is kept, so that a secret is cleared before the cut can halve it. */
const LONGEST_READ = 4 * LONGEST_BODY;
const MOST_COMMITS = 20;
const SUBJECTS = "--format=* %<(200,trunc)%s";

/** The start of the task, what the child said of it, its own commits, and trailers that its words cannot forge. */
export async function commitMessage(core: Core, git: Git, candidate: Candidate): Promise<string> {
  const { author, terms, change } = candidate;
  const { id, task, spec } = author;
  const listing = ["log", "--no-show-signature", "--no-merges", "--reverse", `-${MOST_COMMITS}`, SUBJECTS];
  const commits = change.head === change.base ? "" : await git.run([...listing, change.head, `^${change.base}`, "--"]);
  const variables = await variablesAround(core, candidate);
  const cleared = (text: string): Promise<string> => withoutSecrets(printable(text), ...variables);
  const report = truncate(await cleared(reportOfWork(core, author)), LONGEST_BODY);
  const body = [report, await cleared(commits)].map((text) => text.replace(/ +$/gm, ""));
  const latest = new Map(verdictsOf(core, id).map(({ gate, state }) => [gate, state]));
  const overruled = [...latest].flatMap(([gate, state]) => (state === "overruled" ? `Brood-Overruled: ${gate}` : []));
  const parts = [
    terms.message === undefined ? subjectOf(await cleared(task)) : await withoutSecrets(terms.message, ...variables),
    ...body.map((text) => text.replace(/^(?=brood-\w+:)/gim, "> ")),
    [...overruled, `Brood-Child: ${id} (${spec.agent})`].join("\n"),
  ];
  return `${parts.flatMap((part) => part.trim() || []).join("\n\n")}\n`;
}

/** What the child could have read a credential from: the caller's variables, the agents' own, and the copied `.env`. */
async function variablesAround(core: Core, { worktree, env }: Candidate): Promise<Environment[]> {
  const top = originalOf(core, sourceOf(core, worktree));
  const agents = Object.values(core.settings(join(top, worktree.folder), env).agents);
  return [env, ...agents.map((agent) => agent.env ?? {}), ...(await includedVariables(top, Git.in(top, env)))];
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

/** All of a short task. Of a long one, its first sentence if that fits, and else the words that do. */
function subjectOf(task: string): string {
  const letters = [...task.replace(/^#+ /, "")];
  if (letters.length <= LONGEST_SUBJECT) return letters.join("");
  const start = letters.slice(0, LONGEST_SUBJECT).join("");
  const words = /^(.{30,}) /.exec(start)?.[1] ?? letters.slice(0, LONGEST_SUBJECT - 1).join("");
  return /^(.{15,}?)[.!?] /.exec(start)?.[1] ?? `${words}…`;
}
