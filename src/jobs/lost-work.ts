import { holdsWorkOf } from "../landing/index.js";
import type { Git } from "../system/git.js";
import type { DoneTask } from "./plan-jobs.js";

/**
 * The keys of the tasks whose work has landed, and is now neither on the branch nor in the checkout. Work that was
 * squashed or picked is there. So is work whose lines have been edited since, unless other work is plainly gone.
 */
export async function lostAmong(git: Git, branch: string, done: DoneTask[]): Promise<string[]> {
  const commits = done.flatMap(({ commit }) => commit ?? []);
  if (commits.length === 0) return [];
  const tips = (await Promise.all([git.tipOf(branch), git.commitAt("HEAD")])).flatMap((tip) => tip ?? []);
  const listing = [...commits, ...tips.map((tip) => `^${tip}`)].join("\n");
  const unreached = new Set((await git.run(["rev-list", "--ignore-missing", "--stdin"], `${listing}\n`)).split("\n"));

  const found: { key: string; isGone: boolean }[] = [];
  for (const { key, commit = "" } of done.filter((task) => task.commit && unreached.has(task.commit))) {
    const answers = await Promise.all(tips.map((tip) => holdsWorkOf(git, tip, commit)));
    if (!answers.includes(true)) found.push({ key, isGone: answers.every((answer) => answer === false) });
  }
  return found.some(({ isGone }) => isGone) ? found.map(({ key }) => key) : [];
}
