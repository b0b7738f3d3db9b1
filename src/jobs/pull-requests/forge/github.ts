// GitHub, GitHub Enterprise Server and GitHub Enterprise Cloud.

import type { CiCheck, ForgeKind, User } from "./kind.js";
import { ForgeError, type Rest } from "./rest.js";
import { endOfLog, statusesOf } from "./statuses.js";

interface ReviewComment {
  id: number;
  html_url: string;
  user: User;
  body: string;
  path: string;
  original_commit_id: string;
  original_line?: number | null;
  side?: string;
  subject_type?: string;
  in_reply_to_id?: number;
  pull_request_review_id: number | null;
}

interface CheckRun {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  app: { slug?: string } | null;
  output: { title: string | null; summary: string | null; text: string | null };
}

const isHosted = ({ hostname }: URL): boolean => hostname === "github.com" || hostname.endsWith(".ghe.com");

export const github: ForgeKind = {
  api: (url) => (isHosted(url) ? `https://api.${url.host}` : `${url.href.replace(/\/$/, "")}/api/v3`),
  tokenVariables: (url) => [
    ...(isHosted(url) ? [] : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]),
    ...["GH_TOKEN", "GITHUB_TOKEN"],
  ],
  tokenCommand: ({ host }) => ["gh", "auth", "token", "--hostname", host],
  pageSize: { per_page: 100 },
  writeGap: 1000,
  newestFirst: { sort: "updated", direction: "desc" },
  draft: () => ({ draft: true }),

  async lineComments(rest, number, reviews) {
    // The token's own user is also shown the review that they are still writing.
    const unsent = new Set(reviews.flatMap(({ id, state }) => (state === "PENDING" ? id : [])));
    const comments = await rest.list<ReviewComment>("pulls/{number}/comments", { number });
    return comments
      .filter(({ pull_request_review_id: review }) => !unsent.has(review ?? 0))
      .map((comment) => ({
        id: `comment ${comment.id}`,
        url: comment.html_url,
        author: comment.user?.login ?? "",
        text: comment.body,
        commit: comment.original_commit_id,
        path: comment.path,
        line: comment.subject_type === "file" ? undefined : (comment.original_line ?? undefined),
        isOnBase: comment.side === "LEFT",
        thread: comment.in_reply_to_id ?? comment.id,
      }));
  },

  replyOnLine: (rest, number, { thread }, body) =>
    rest.write("POST", "pulls/{number}/comments/{thread}/replies", { number, thread, body }),

  async mayWrite(rest, username) {
    const route = "collaborators/{username}/permission";
    const { permission } = (await rest.getUnless<{ permission: string }>([404], route, { username })) ?? {};
    return permission === "admin" || permission === "write";
  },

  async checks(rest, ref) {
    // A fine-grained token may lack the right to read either.
    const orNone = (error: unknown): never[] | Promise<never> =>
      error instanceof ForgeError && error.status === 403 ? [] : Promise.reject(error);
    const runs = await rest.list<CheckRun>("commits/{ref}/check-runs", { ref }, { field: "check_runs" }).catch(orNone);
    return [...runs.map((run) => checkOf(rest, run)), ...(await statusesOf(rest, ref).catch(orNone))];
  },
};

function checkOf(rest: Rest, { id, name, status, conclusion, app, output }: CheckRun): CiCheck {
  const hasFailed = conclusion === "failure" || conclusion === "timed_out";
  return {
    name,
    state: status !== "completed" ? "pending" : hasFailed ? "failed" : "passed",
    async log() {
      const log = app?.slug === "github-actions" ? await endOfLog(rest.stream("actions/jobs/{id}/logs", { id })) : "";
      // What follows the last error is the runner's tidying up.
      const [upToError = log] = /^.*##\[error\][^\n]*/s.exec(log) ?? [];
      const lines = upToError.replace(/^\d{4}-[\d-]+T[\d:.]+Z /gm, "");
      return lines || [output.title, output.summary, output.text].filter(Boolean).join("\n");
    },
  };
}
