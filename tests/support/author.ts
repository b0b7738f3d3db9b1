import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { defineAgent } from "../../src/index.js";
import { git, read, repository, write } from "./repository.js";
import { scratch, world } from "./world.js";

/** By path: the new content, null to delete the file, or a pair of the text to replace and what to put there. */
export type Edits = Record<string, string | Buffer | null | [string | RegExp, string]>;

export function edit(folder: string, edits: Edits): void {
  for (const [name, content] of Object.entries(edits)) {
    if (content === null) rmSync(join(folder, name));
    else if (!Array.isArray(content)) write(folder, { [name]: content });
    else {
      const [before, after] = [read(folder, name), read(folder, name).replace(content[0], () => content[1])];
      if (before === after) throw new Error(`${name} does not have ${content[0]}.`);
      write(folder, { [name]: after });
    }
  }
}

/**
 * A repository, and an author whose turns are given in advance: each is edits, or a function of the turn. Once they
 * are used up it changes nothing. Its reviewer, `yes`, approves everything.
 */
export async function authorWorld(files?: Record<string, string>, settings = {}) {
  const [repo, log] = [repository(files), join(scratch(), "runs")];
  const [scripts, prompts, reviews] = [new Map(), [], []];
  const author = defineAgent(async (turn) => {
    const [first] = turn.history();
    const step = scripts.get(first.text).shift() ?? {};
    prompts.push(turn.text);
    return (typeof step === "function" ? await step(turn) : edit(turn.cwd, step)) ?? "Done.";
  });
  const yes = defineAgent((turn) => {
    reviews.push({ text: turn.text, files: git(turn.cwd, "grep", "-h", "") });
    return JSON.stringify({ approved: true, findings: "" });
  });
  const stage = await world({ agents: { author, yes }, ...settings });

  function start(turns, options = {}) {
    const prompt = `Task ${scripts.size + 1}`;
    scripts.set(prompt, [...turns]);
    return stage.brood.spawn({ agent: "author", prompt, cwd: repo, merge: true, job: "night", ...options });
  }
  return {
    ...stage,
    repo,
    prompts,
    reviews,
    start,
    /** Has the author take these turns with `merge`, and gives its report. */
    land: async (turns, options = {}) => (await start(turns, options)).wait(),
    /** The same command, of which `runs` counts each run. */
    counted: (check: string) => `echo >> ${log}; ${check}`,
    runs: () => (existsSync(log) ? readFileSync(log, "utf8").length : 0),
    commits: () => Number(git(repo, "rev-list", "--count", "main")) - 1,
  };
}
