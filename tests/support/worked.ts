import { world } from "./world.js";

/** An ended child that has done `edit` in its worktree. */
export async function worked(repo: string, edit: (cwd: string) => void) {
  const { start, turnOf } = await world();
  const [child, turn] = await start({ cwd: repo, worktree: true, background: true, prompt: "--amend the work" });
  edit(turn.cwd);
  turn.end();
  await child.wait();
  return { child, path: turn.cwd, turnOf };
}
