// A stand-in for GitHub on loopback, beside a bare repository. A test fails if any request or answer breaks GitHub's description.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { git } from "../support/repository.js";
import { scratch } from "../support/scratch.js";
import { operationFor } from "./openapi.js";

export const TOKEN = "token-of-a-test-4711";

const RIGHTS = { dev: "admin", mate: "write", reader: "read" };

export async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function githubRepository(clock) {
  const remote = `${scratch()}/owner/repo.git`;
  mkdirSync(remote, { recursive: true });
  git(remote, "init", "-q", "--bare", "-b", "main");
  const [pulls, comments, reviews, talk, runs, statuses, requests, faults, logRequests] = Array.from(
    { length: 9 },
    () => [],
  );
  const state = {
    token: TOKEN,
    permissions: { admin: false, pull: true, push: true },
    log: "",
    interfere: (_name, _carryOut) => undefined,
  };
  const now = () => new Date(clock.now()).toISOString().replace(/\.\d+/, "");
  const tips = () =>
    Object.fromEntries(
      git(remote, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)")
        .split("\n")
        .map((line) => line.split(" ")),
    );
  let lastId = 100;
  const logs = await serve((request, response) => {
    logRequests.push(request.headers);
    response.writeHead(200, { "content-type": "text/plain" }).end(state.log);
  });

  function shown({ branch, base, sha, ...pull }) {
    return {
      ...pull,
      html_url: `${url}/owner/repo/pull/${pull.number}`,
      head: { ref: branch, sha, repo: { full_name: "owner/repo" } },
      base: { ref: base },
    };
  }
  function notePushes() {
    const current = tips();
    for (const pull of pulls.filter((each) => each.state === "open" && each.sha !== current[each.branch]))
      Object.assign(pull, { sha: current[pull.branch], updated_at: now() });
  }
  function add(list, number, login, fields) {
    pulls[number - 1].updated_at = now();
    list.push({ number, id: ++lastId, user: { login }, ...fields });
    return list.at(-1);
  }
  function comment(login, number, path, line, body, more = {}) {
    notePushes();
    const review = add(reviews, number, login, { state: more.state ?? "COMMENTED", body: "" });
    const place = { path, original_line: Math.abs(line), side: line < 0 ? "LEFT" : "RIGHT" };
    const about = {
      original_commit_id: pulls[number - 1].sha,
      pull_request_review_id: review.id,
      in_reply_to_id: more.to,
    };
    return add(comments, number, login, JSON.parse(JSON.stringify({ body, ...place, ...about })));
  }
  const bare = ({ number: _, commit: __, ...rest }) => rest;
  const of = (list, number) => list.filter((each) => each.number === Number(number)).map(bare);
  const on = (list, ref) => list.filter(({ commit }) => commit === ref).map(bare);

  const routes = {
    GET: () => ({ full_name: "owner/repo", default_branch: "main", permissions: state.permissions }),
    "GET /pulls"({ state: wanted, sort }) {
      notePushes();
      const found = pulls.filter((pull) => wanted === "all" || pull.state === wanted).reverse();
      return (sort === "updated" ? found.sort((a, b) => b.updated_at.localeCompare(a.updated_at)) : found).map(shown);
    },
    "POST /pulls"(_, { head: branch, draft = false, ...fields }) {
      if (
        !tips()[branch] ||
        pulls.some((pull) => pull.branch === branch && pull.state === "open") ||
        fields.body.length > 65_536
      )
        return { status: 422, answer: { message: "Validation Failed" } };
      pulls.push({ ...fields, branch, draft, number: pulls.length + 1, state: "open", merged_at: null });
      notePushes();
      return { status: 201, answer: shown(pulls.at(-1)) };
    },
    "GET /pulls/{pull_number}": ({ pull_number }) => shown(pulls[pull_number - 1]),
    "PATCH /pulls/{pull_number}": ({ pull_number }, fields) =>
      shown(Object.assign(pulls[pull_number - 1], fields, { updated_at: now() })),
    "GET /pulls/{pull_number}/reviews": ({ pull_number }) => of(reviews, pull_number),
    "GET /pulls/{pull_number}/comments": ({ pull_number }) => of(comments, pull_number),
    "POST /pulls/{pull_number}/comments/{comment_id}/replies"({ pull_number, comment_id }, { body }) {
      const first = comments.find(({ id, in_reply_to_id }) => id === Number(comment_id) && !in_reply_to_id);
      if (!first) return { status: 404, answer: { message: "Not Found" } };
      return {
        status: 201,
        answer: bare(comment("dev", Number(pull_number), first.path, first.original_line, body, { to: first.id })),
      };
    },
    "GET /issues/{issue_number}/comments": ({ issue_number }) => of(talk, issue_number),
    "POST /issues/{issue_number}/comments": ({ issue_number }, { body }) => ({
      status: 201,
      answer: bare(add(talk, Number(issue_number), "dev", { body })),
    }),
    "GET /collaborators/{username}/permission": ({ username }) => ({ permission: RIGHTS[username] ?? "none" }),
    "GET /branches/{branch}": ({ branch }) => ({ commit: { sha: tips()[branch] } }),
    "GET /commits/{ref}/check-runs": ({ ref }) => ({ check_runs: on(runs, ref) }),
    "GET /commits/{ref}/status": ({ ref }) => ({ statuses: on(statuses, ref) }),
    "GET /actions/jobs/{job_id}/logs": () => ({ status: 302, headers: { location: `${logs}/log` } }),
  };

  function answerTo(request, { name, given }, body) {
    if (request.headers.authorization !== `token ${state.token}`)
      return { status: 401, answer: { message: "Bad credentials" } };
    const carryOut = () => routes[name](given, body);
    const found = state.interfere(name, carryOut) ?? carryOut();
    if (found.status) return found;
    if (!Array.isArray(found)) return { answer: found };
    const { per_page: size = 30, page = 1 } = given;
    const headers = found.length > page * size ? { link: `<${logs}/never>; rel="next"` } : {};
    return { answer: found.slice((page - 1) * size, page * size), headers };
  }
  const url = await serve(async (request, response) => {
    const operation = operationFor(request.method, new URL(request.url.replace(/^\/api\/v3/, ""), url));
    const body = JSON.parse((await text(request)) || "null");
    try {
      const { status: first = 200, answer: partial, headers } = answerTo(request, operation, body);
      const answer = operation.completed(first, partial);
      const etag = first === 200 ? `W/"${createHash("sha1").update(JSON.stringify(answer)).digest("hex")}"` : "";
      const status = etag && request.headers["if-none-match"] === etag ? 304 : first;
      faults.push(
        ...[...operation.requestFaults(body), ...operation.answerFaults(status, answer)].map(
          (fault) => `${operation.name}: ${fault}`,
        ),
      );
      requests.push({ name: operation.name, status, at: clock.now() });
      response.writeHead(status, { "content-type": "application/json", ...(etag && { etag }), ...headers });
      response.end(status === 304 ? undefined : JSON.stringify(answer));
    } catch (error) {
      faults.push(`${request.method} ${request.url}: ${error}`);
      response.writeHead(400).end();
    }
  });
  onTestFinished(() => expect(faults).toEqual([]));

  return {
    ...{ remote, pulls, requests, logRequests, logs, state, comment, tips },
    setting: { type: "github", url },
    env: { GH_TOKEN: TOKEN },
    requestChanges: (login, number, body) => add(reviews, number, login, { state: "CHANGES_REQUESTED", body }),
    replies: (number) =>
      [...of(comments, number), ...of(talk, number)].filter(({ body }) => body.includes("broodkit: reply")),
    failRun: (commit, name) =>
      runs.push({
        commit,
        id: ++lastId,
        name,
        status: "completed",
        conclusion: "failure",
        app: { slug: "github-actions" },
      }),
    fail: (commit, context, description, target_url = null) =>
      statuses.push({ commit, context, description, target_url, state: "failure" }),
    close: (number, merged_at = null) =>
      Object.assign(pulls[number - 1], { state: "closed", merged_at, updated_at: now() }),
  };
}
