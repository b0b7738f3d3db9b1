import { BroodError, type Clock, type Environment } from "../../../lifecycle/index.js";
import { gitea } from "./gitea.js";
import { github } from "./github.js";
import type { CiCheck, Comment, ForgeKind, Review } from "./kind.js";
import type { Location } from "./locate.js";
import { Rest } from "./rest.js";
import { tokenFor } from "./token.js";

/** A pull request, as its forge has it now. */
export interface Pull {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  title: string;
  body: string;
  branch: string;
  head: string;
  base: string;
  updatedAt: number;
}

interface RawPull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  title: string;
  body: string | null;
  head: { ref: string; sha: string; repo: { full_name: string } | null };
  base: { ref: string };
  updated_at: string;
}

interface Repository {
  full_name: string;
  default_branch: string;
  archived?: boolean;
  permissions?: { pull: boolean; push: boolean };
}

export type Wording = { title: string; body: string; base: string };

/** One repository's pull requests, by the routes that GitHub and Gitea share. */
export class Forge {
  private constructor(
    private readonly kind: ForgeKind,
    private readonly rest: Rest,
    /** The repository that is pushed to, which may be a fork. */
    private readonly pushed: Repository,
    private readonly isFork: boolean,
  ) {}

  /** Throws unless there is a token, and its user may push. */
  static async open(location: Location, env: Environment, clock: Clock, signal: AbortSignal): Promise<Forge> {
    const { type, url, base, head } = location;
    const kind = { github, gitea }[type];
    const token = await tokenFor(kind, url, env, signal);
    const { pageSize, writeGap } = kind;
    const rest = await Rest.open({ api: kind.api(url), ...base, token, pageSize, writeGap, clock, signal });
    const pushed = await rest.get<Repository>("/repos/{owner}/{repo}", head);
    const { full_name: name, permissions, archived } = pushed;
    // The token of an app or a workflow has no user, and is told of no permission at all.
    if (archived || (permissions?.pull && !permissions.push)) {
      const cause = archived
        ? `${name} is archived.`
        : `The user of the token from ${token.source} may not push to ${name}.`;
      const waysOut = "Ask for that right, or add a fork as a remote and name it in git's remote.pushDefault.";
      throw new BroodError("refused", `${cause} ${waysOut} Nothing was pushed.`);
    }
    return new Forge(kind, rest, pushed, head.owner !== base.owner);
  }

  get token(): string {
    return this.rest.options.token.value;
  }

  get defaultBranch(): string {
    return this.pushed.default_branch;
  }

  /** The open pull requests from branches of the repository that is pushed to. */
  async openPulls(): Promise<Pull[]> {
    const pulls = await this.rest.list<RawPull>("pulls", { state: "open" });
    return pulls.filter(({ head }) => head.repo?.full_name === this.pushed.full_name).map(pullOf);
  }

  /** The pull requests that have changed since that time, the newest first, and perhaps some more. */
  async pullsChangedSince(time: number): Promise<Pull[]> {
    const enough = (last: RawPull): boolean => Date.parse(last.updated_at) < time;
    return (await this.rest.list("pulls", { state: "all", ...this.kind.newestFirst }, { enough })).map(pullOf);
  }

  async pull(number: number): Promise<Pull> {
    return pullOf(await this.rest.get<RawPull>("pulls/{number}", { number }));
  }

  async create(branch: string, wording: Wording, isDraft: boolean): Promise<Pull> {
    const head = this.isFork ? `${this.pushed.full_name.split("/")[0]}:${branch}` : branch;
    const fields = { ...wording, head, ...(isDraft && this.kind.draft(wording.title)) };
    return pullOf(await this.rest.write<RawPull>("POST", "pulls", fields));
  }

  async update(number: number, wording: Partial<Wording>): Promise<void> {
    await this.rest.write("PATCH", "pulls/{number}", { number, ...wording });
  }

  async tipOf(branch: string): Promise<string | undefined> {
    type Branch = { commit: { sha?: string; id?: string } };
    const found = await this.rest.getUnless<Branch>([404], "branches/{branch}", { branch });
    return found?.commit.sha ?? found?.commit.id;
  }

  /** The comments on lines and files, and the summaries of the reviews that ask for changes. */
  async reviewComments(number: number): Promise<Comment[]> {
    const reviews = await this.rest.list<Review>("pulls/{number}/reviews", { number });
    const summaries = reviews
      .filter(
        ({ state, body, dismissed }) =>
          /^(?:CHANGES_REQUESTED|REQUEST_CHANGES)$/.test(state) && body.trim() && !dismissed,
      )
      .map(({ id, html_url, user, body }) => ({
        id: `review ${id}`,
        url: html_url,
        author: user?.login ?? "",
        text: body,
      }));
    return [...summaries, ...(reviews.length > 0 ? await this.kind.lineComments(this.rest, number, reviews) : [])];
  }

  /** The texts of the comments on lines, and of those in the conversation. */
  async commentTexts(number: number): Promise<string[]> {
    const conversation = await this.rest.list<{ body?: string }>("issues/{number}/comments", { number });
    return [
      ...(await this.reviewComments(number)).map(({ text }) => text),
      ...conversation.map(({ body = "" }) => body),
    ];
  }

  async reply(number: number, to: Comment, body: string): Promise<void> {
    if (to.path === undefined) await this.rest.write("POST", "issues/{number}/comments", { number, body });
    else await this.kind.replyOnLine(this.rest, number, to, body);
  }

  async mayWrite(username: string): Promise<boolean> {
    return username !== "" && this.kind.mayWrite(this.rest, username);
  }

  checks(commit: string): Promise<CiCheck[]> {
    return this.kind.checks(this.rest, commit);
  }
}

function pullOf({ number, html_url, state, merged_at, title, body, head, base, updated_at }: RawPull): Pull {
  return {
    number,
    url: html_url,
    state: state === "open" ? state : merged_at ? "merged" : "closed",
    title,
    body: body ?? "",
    branch: head.ref,
    head: head.sha,
    base: base.ref,
    updatedAt: Date.parse(updated_at),
  };
}
