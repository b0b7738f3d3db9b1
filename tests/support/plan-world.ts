import { defineAgent } from "../../src/index.js";
import { type Edits, edit } from "./author.js";
import { git, read, repository, write } from "./repository.js";
import { scratch, world } from "./world.js";

export type PlannedTask = { edits: Edits; after?: string; mend?: Edits };

export function planOf(tasks: Record<string, PlannedTask>): string {
  const item = ([key, { after }]) => `- [ ] ${key}: Do ${key}\n${after ? `  after: ${after}\n` : ""}`;
  return Object.entries(tasks).map(item).join("");
}

/** Tasks that each add a file of their own name. */
export function adding(...keys: string[]): Record<string, PlannedTask> {
  return Object.fromEntries(keys.map((key) => [key, { edits: { [key]: `Work of ${key}\n` } }]));
}

/** A repository with a plan, whose author makes each task's `edits` at its first turn, and its `mend` at any later one. */
export async function planWorld(tasks: Record<string, PlannedTask>, files = {}, condition = "true") {
  const [repo, log] = [repository({ "plan.md": planOf(tasks), ...files }), `${scratch()}/checks`];
  const turns: string[] = [];
  const author = defineAgent((turn) => {
    const [, key] = /^Do (\w+)/m.exec(turn.history()[0].text);
    edit(turn.cwd, turns.includes(key) ? (tasks[key].mend ?? {}) : tasks[key].edits);
    turns.push(key);
    return `Did ${key}.`;
  });
  const { brood, ...stage } = await world({ agents: { author } });
  write("/", { [log]: "" });
  const terms = { cwd: repo, agent: "author", sandbox: false, mergeCheck: `echo >> ${log}; ${condition}` };
  const outcomesIn = (some) => Object.fromEntries(some.map(({ key, outcome }) => [key, outcome]));
  const ids = async (keys) => {
    const all = await brood.status({ cwd: repo });
    return keys.map((key) => all.find((task) => task.key === key).child);
  };
  return {
    ...stage,
    brood,
    repo,
    turns,
    terms,
    git: (...args: string[]) => git(repo, ...args),
    checks: () => read("/", log).length,
    files: (branch = "brood-plan") =>
      git(repo, "ls-tree", "-r", "--name-only", branch)
        .split("\n")
        .filter((name) => name !== "plan.md"),
    subjects: (range = "main..brood-plan") =>
      git(repo, "log", "--reverse", "--format=%s", range).split("\n").filter(Boolean),
    ticked: (branch = "brood-plan") =>
      [...git(repo, "show", `${branch}:plan.md`).matchAll(/\[x\] (\w+)/g)].map(([, key]) => key),
    work: async (options = {}) => outcomesIn(await brood.work("plan.md", { ...terms, concurrency: 1, ...options })),
    drop: async (...keys: string[]) => outcomesIn(await brood.drop(await ids(keys))),
    merge: async (...keys: string[]) => brood.merge(await ids(keys)),
    rebase: async (options = {}) => outcomesIn(await brood.rebase({ cwd: repo, ...options })),
    task: async (key: string) => (await brood.status({ cwd: repo })).find((task) => task.key === key),
  };
}
