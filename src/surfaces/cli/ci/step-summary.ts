// Unlike node:fs/promises, this loads when it is first used.

import { promises as fs } from "node:fs";
import { oneLine, printable } from "../../../failures/printable.js";
import { formatUsage } from "../../../format.js";
import { isLeft, type Merge, type Report, totalUsage, type Usage } from "../../../records.js";
import { withoutSecrets } from "../../../system/secrets.js";
import { isOfChild, type Link } from "../daemon-link.js";
import { errorText, plain, tellNote } from "../output.js";
import { label, labelOf } from "../view/children.js";
import { mergeLines } from "../view/merges.js";

/** GitHub drops a step's whole summary if it is over 1 MiB. The rest is for headings, and for other commands. */
const MOST_BYTES = 900_000;
const MOST_CHARACTERS = 10_000;

/** Without a `cwd`, the job's name is looked up from where the command runs. */
type JobInProject = { job: string; cwd?: string };

interface Entry {
  /** What it is counted under. */
  outcome: string;
  isSetback: boolean;
  facts: string;
  texts: string[];
  /** The child whose report it is. */
  child?: string;
  usage?: Usage;
}

/** What one command adds to the file $GITHUB_STEP_SUMMARY. Without that variable, it does nothing. */
export class StepSummary {
  /** A command in a child's shell inherits the step's variables, but is no step. */
  readonly #file = isOfChild() ? undefined : process.env.GITHUB_STEP_SUMMARY;
  readonly #entries: Entry[] = [];
  tellsOfMerges = false;

  addReport(report: Report, name?: string): void {
    if (!this.#file) return;
    const { state, row, child, agent, usage, worktree, merge, warnings = [], outcome = state } = report;
    const error = report.state === "failed" ? report.error : undefined;
    this.tellsOfMerges ||= merge !== undefined;

    const facts = [row && `Row ${row}`, label({ id: child, name }), agent, error?.kind, formatUsage(usage)];
    const remarks = [
      error && `error: ${error.message}`,
      error?.hint && `hint: ${error.hint}`,
      ...warnings.map((warning) => `warning: ${warning}`),
      worktree && `branch: ${worktree.branch}`,
      ...(merge ? mergeLines(merge, plain) : []),
    ];
    const isSetback = ["failed", "held", "blocked", "cancelled"].includes(outcome);
    const body = [remarks.filter(Boolean).join("\n"), report.text];
    this.#add({ outcome, isSetback, child, usage }, facts.filter(Boolean).join(" · "), body);
  }

  addMerge(merge: Merge): void {
    if (!this.#file) return;
    const outcome = merge.state === "merged" && merge.dryRun ? "would land" : merge.state;
    this.#add({ outcome, isSetback: isLeft(merge) }, labelOf(merge), [mergeLines(merge, plain).join("\n")]);
  }

  /** Of a child that a wait gave up on. */
  addUnfinished(who: string): void {
    this.#add({ outcome: "still going", isSetback: true }, who, ["The wait timed out."]);
  }

  /**
   * Never throws: the work is done, and its exit code stands. The supervisor is asked what was spent, by the `job` if
   * any. With `withStatus`, the job's status comes first.
   */
  async write(link?: Pick<Link, "ask">, job?: JobInProject, withStatus = false): Promise<void> {
    if (!this.#file || (this.#entries.length === 0 && !withStatus)) return;
    try {
      const status = withStatus && (await link?.ask("statusMarkdown", { ...job }));
      await fs.appendFile(this.#file, status ? `\n${cutTo(status, MOST_BYTES / 2)}\n\n` : "");
      if (this.#entries.length === 0) return;
      const spent = link && (await this.#spent(link, job).catch(() => undefined));
      await fs.appendFile(this.#file, await this.#markdown(spent, MOST_BYTES - (await fs.stat(this.#file)).size));
    } catch (error) {
      tellNote(`Cannot write the summary to $GITHUB_STEP_SUMMARY: ${errorText(error)}`);
    }
  }

  #add(entry: Omit<Entry, "facts" | "texts">, facts: string, texts: string[]): void {
    // More is kept than is shown, so that a secret is cleared before the cut can halve it.
    this.#entries.push({ ...entry, facts, texts: texts.map((text) => printable(text).slice(0, 2 * MOST_CHARACTERS)) });
  }

  /** A report has only what its own run spent, and nothing of its reviewers, its descendants or earlier runs. */
  async #spent(link: Pick<Link, "ask">, job: JobInProject | undefined): Promise<Usage | undefined> {
    if (job) return (await link.ask("jobStatus", job))[0]?.summary.usage;
    const ids = new Set(this.#entries.flatMap(({ child }) => child ?? []));
    const children = await Promise.all([...ids].map(async (id) => (await link.ask("show", { id })).child));
    return totalUsage(children.filter(({ parent }) => !parent || !ids.has(parent)).map(({ treeUsage }) => treeUsage));
  }

  /** Setbacks come first, so they are the last to be left out. */
  async #markdown(total: Usage | undefined, bytes: number): Promise<string> {
    const entries = this.#entries.toSorted((a, b) => Number(b.isSetback) - Number(a.isSetback));
    const outcomes = entries.map(({ outcome }) => outcome);
    const counts = [...new Set(outcomes)].map((kind) => `${outcomes.filter((one) => one === kind).length} ${kind}`);
    const spent = formatUsage(total ?? totalUsage(entries.map(({ usage }) => usage)));
    const blocks = [`### brood: ${counts.join(", ")}`, spent];
    let room = bytes;
    for (const [at, entry] of entries.entries()) {
      const markdown = await markdownOf(entry);
      room -= Buffer.byteLength(markdown) + 2;
      blocks.push(room < 0 ? `There is no room here for the other ${entries.length - at}.` : markdown);
      if (room < 0) break;
    }
    return `\n${blocks.filter(Boolean).join("\n\n")}\n\n`;
  }
}

/** Cuts between two lines, so that no code span is left open. */
function cutTo(markdown: string, bytes: number): string {
  const start = Buffer.from(markdown).subarray(0, bytes).toString();
  return start === markdown
    ? markdown
    : `${start.slice(0, start.lastIndexOf("\n"))}\n\nThere is no room here for the rest.`;
}

async function markdownOf({ outcome, isSetback, facts, texts }: Entry): Promise<string> {
  const cleared = (text: string): Promise<string> => withoutSecrets(text, process.env);
  const title = `<summary><b>${outcome}</b> <code>${asHtml(await cleared(oneLine(facts)))}</code></summary>`;
  const blocks = await Promise.all(texts.filter((text) => text.trim() !== "").map(cleared));
  return [`<details${isSetback ? " open" : ""}>${title}`, ...blocks.map(preformatted), "</details>"].join("\n");
}

/** Anyone's text as one line of HTML. Only a blank line ends the HTML around it, so none of it is read as Markdown. */
function preformatted(text: string): string {
  const whole = text.trimEnd();
  return `<pre>${asHtml(whole.length > MOST_CHARACTERS ? `${whole.slice(0, MOST_CHARACTERS)}\n… (cut short)` : whole)}</pre>`;
}

function asHtml(text: string): string {
  return text.replace(/[&<>\n]/g, (character: string) => `&#${character.charCodeAt(0)};`);
}
