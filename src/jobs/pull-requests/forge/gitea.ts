// Gitea and Forgejo.
import type { Comment, CommitStatus, ForgeKind, Review, User } from "./kind.js";
import type { Rest } from "./rest.js";
import { endOfLog, statusesOf } from "./statuses.js";

/** A `position` is the number of a line in the new file, and an `original_position` that of one in the old. */
interface ReviewComment {
  id: number;
  html_url: string;
  user: User;
  resolver: User;
  body: string;
  path: string;
  position: number;
  original_position: number;
}

type Team = { id: number; permission: string; units_map: Record<string, string> | null };

const WRITING = ["write", "admin", "owner"];

export const gitea: ForgeKind = {
  api: (url) => `${url.href.replace(/\/$/, "")}/api/v1`,
  tokenVariables: () => ["GITEA_TOKEN"],
  pageSize: { limit: 50 },
  writeGap: 0,
  newestFirst: { sort: "recentupdate" },
  draft: (title) => ({ title: `WIP: ${title}` }),

  async lineComments(rest, number, reviews) {
    const all: Comment[] = [];
    for (const { id, commit_id } of reviews.filter(
      ({ state, comments_count }) => state !== "PENDING" && comments_count,
    )) {
      for (const comment of await rest.get<ReviewComment[]>("pulls/{number}/reviews/{id}/comments", { number, id }))
        all.push({
          id: `comment ${comment.id}`,
          url: comment.html_url,
          author: comment.user?.login ?? "",
          text: comment.body,
          commit: commit_id ?? undefined,
          path: comment.path,
          line: comment.position || comment.original_position || undefined,
          isOnBase: !comment.position,
          isResolved: Boolean(comment.resolver),
        });
    }
    return all;
  },

  /**
   * There is no route for a reply, but the comments on one line are shown as a thread. A new review would also send
   * the one that the token's user is still writing, so while there is one, the reply goes to the conversation.
   */
  async replyOnLine(rest, number, { path, line, isOnBase, commit, url }, body) {
    const reviews = await rest.list<Review>("pulls/{number}/reviews", { number });
    if (reviews.some(({ state }) => state === "PENDING"))
      return rest.write("POST", "issues/{number}/comments", { number, body: `On ${url}: ${body}` });
    const comment = { path, body, [isOnBase ? "old_position" : "new_position"]: line };
    return rest.write("POST", "pulls/{number}/reviews", {
      number,
      event: "COMMENT",
      commit_id: commit,
      comments: [comment],
    });
  },

  async mayWrite(rest, username) {
    const route = "collaborators/{username}/permission";
    const found = await rest.getUnless<{ permission: string }>([403, 404], route, { username });
    if (WRITING.includes(found?.permission ?? "")) return true;
    // That permission leaves out what a team grants. A user's repository has no teams.
    const teams = await teamsWith(rest, username);
    if (teams.some(({ writes, isMember }) => writes && isMember)) return true;
    // Only an admin is told of another's permission. Anyone sees the assignees, who are the writers and the members of teams.
    const isAssignee = !found && (await rest.get<User[]>("assignees")).some((user) => user?.login === username);
    return isAssignee && teams.every(({ writes, isMember }) => writes || isMember === false);
  },

  checks: (rest, commit) => statusesOf(rest, commit, (status) => logOfAction(rest, commit, status)),
};

/** The repository's teams. Whether the user is a member is told only for those that the token's own user is in. */
async function teamsWith(rest: Rest, username: string): Promise<{ writes: boolean; isMember?: boolean }[]> {
  const found = [];
  for (const { id, permission, units_map: units } of (await rest.getUnless<Team[]>([405], "teams")) ?? []) {
    const isVisible = await rest.getUnless([403, 404], "/teams/{id}/members", { id, limit: 1 });
    const member = isVisible && (await rest.getUnless([404], "/teams/{id}/members/{username}", { id, username }));
    found.push({
      writes: WRITING.includes(units?.["repo.code"] ?? permission),
      isMember: isVisible ? Boolean(member) : undefined,
    });
  }
  return found;
}

/** A status of Gitea's own CI links to the page of its job. */
async function logOfAction(rest: Rest, commit: string, { target_url }: CommitStatus): Promise<string> {
  const [page] = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(target_url ?? "") ?? [];
  if (!page) return "";
  type Runs = { workflow_runs: { id: number }[] };
  type Jobs = { jobs: { id: number; html_url: string }[] };
  const runs = await rest.getUnless<Runs>([403, 404], "actions/runs", { head_sha: commit });
  for (const { id: run } of runs?.workflow_runs ?? []) {
    const { jobs } = await rest.get<Jobs>("actions/runs/{run}/jobs", { run });
    const { id } = jobs.find(({ html_url }) => html_url.endsWith(page)) ?? {};
    if (id) return endOfLog(rest.stream("actions/jobs/{id}/logs", { id }));
  }
  return "";
}
