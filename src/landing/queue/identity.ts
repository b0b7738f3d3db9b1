import type { Git } from "../../system/git.js";
import type { Output } from "../../system/guard.js";

export async function signsCommits(git: Git): Promise<boolean> {
  return (await git.ask(["config", "--type=bool", "commit.gpgsign"])) === "true";
}

/** Whether git failed because the user has given it no name. For no other cause may ours take its place. */
export function lacksIdentity({ code, stderr }: Output): boolean {
  return code !== 0 && /identity unknown|ident name|name consists only/.test(stderr);
}
