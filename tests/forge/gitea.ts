import { randomUUID } from "node:crypto";
import { expect, inject } from "vitest";

/** A new repository on the real Gitea, whose lists have two items a page. */
export async function giteaRepository({ isOfOrganization = false } = {}) {
  const { url, tokens } = inject("gitea");
  const name = randomUUID().slice(0, 8);
  const owner = isOfOrganization ? `org-${name}` : "owner";
  const top = `/repos/${owner}/${name}`;

  async function api(user, method, path, body?) {
    const headers = { authorization: `token ${tokens[user]}`, "content-type": "application/json" };
    const address = `${url}/api/v1${path.startsWith("/") ? path : `${top}/${path}`}`;
    const answer = await fetch(address, { method, headers, body: JSON.stringify(body) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${path}: ${answer.status} ${text}`);
    return text && JSON.parse(text);
  }
  async function list(path, user = "owner") {
    const all = [];
    for (let page = 1; ; page++) {
      const more = await api(user, "GET", `${path}${path.includes("?") ? "&" : "?"}page=${page}`);
      if (!more?.length) return all;
      all.push(...more);
    }
  }
  if (isOfOrganization) await api("owner", "POST", "/orgs", { username: owner });
  await api("owner", "POST", isOfOrganization ? `/orgs/${owner}/repos` : "/user/repos", { name });
  for (const [permission, users] of Object.entries({ write: ["dev", "mate"], read: ["reader"] })) {
    const team = {
      name: permission,
      units_map: { "repo.code": permission, "repo.pulls": permission },
      includes_all_repositories: true,
    };
    const { id } = isOfOrganization ? await api("owner", "POST", `/orgs/${owner}/teams`, team) : {};
    for (const user of users)
      await api("owner", "PUT", id ? `/teams/${id}/members/${user}` : `collaborators/${user}`, { permission });
  }
  const remoteAs = (user, of = owner) => `${url.replace("//", `//${user}:${tokens[user]}@`)}/${of}/${name}.git`;
  return {
    api,
    list,
    tokens,
    remoteAs,
    /** Gitea notes a first push a moment after it has taken it. */
    hasCommits: () => expect.poll(async () => (await api("owner", "GET", top)).empty).toBe(false),
    remote: remoteAs("dev"),
    setting: { type: "gitea", url },
    env: { GITEA_TOKEN: tokens.dev },
    pulls: async (state = "open") => (await list(`pulls?state=${state}`)).sort((a, b) => a.number - b.number),
    /** A negative line is one of the old file. */
    comment(user, number, path, line, body) {
      const comment = { path, body, [line < 0 ? "old_position" : "new_position"]: Math.abs(line) };
      return api(user, "POST", `pulls/${number}/reviews`, { event: "COMMENT", comments: [comment] });
    },
    async replies(number) {
      const reviews = await list(`pulls/${number}/reviews`);
      const comments = await Promise.all(
        reviews.map(({ id }) => api("owner", "GET", `pulls/${number}/reviews/${id}/comments`)),
      );
      const all = [...comments.flat(), ...(await api("owner", "GET", `issues/${number}/comments`))];
      return all.filter(({ body }) => body.includes("broodkit: reply"));
    },
    fail: (commit, context, description) =>
      api("mate", "POST", `statuses/${commit}`, { state: "failure", context, description }),
    close: (number) => api("mate", "PATCH", `pulls/${number}`, { state: "closed" }),
  };
}
