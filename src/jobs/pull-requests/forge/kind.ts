// What differs between GitHub and Gitea, and the shapes in which both are read.
import type { Parameters, Rest } from "./rest.js";
import type { TokenSources } from "./token.js";

export interface ForgeKind extends TokenSources {
  /** The root of the REST API, for the address of the forge's pages. */
  api(url: URL): string;
  pageSize: Parameters;
  writeGap: number;
  /** Sorts a list of pull requests by their last change, the newest first. */
  newestFirst: Parameters;
  /** The fields of a new pull request that is a draft. */
  draft(title: string): Parameters;
  lineComments(rest: Rest, number: number, reviews: Review[]): Promise<Comment[]>;
  replyOnLine(rest: Rest, number: number, to: Comment, body: string): Promise<unknown>;
  /** Whether that user may write to the repository. If that cannot be told, they may not. */
  mayWrite(rest: Rest, username: string): Promise<boolean>;
  checks(rest: Rest, commit: string): Promise<CiCheck[]>;
}

export type User = { login: string } | null;

/** As both forges give it. */
export interface Review {
  id: number;
  user: User;
  state: string;
  body: string;
  html_url: string;
  commit_id: string | null;
  dismissed?: boolean;
  comments_count?: number;
}

/** A comment on a line or a file, or without a `path` the summary of a review. */
export interface Comment {
  id: string;
  url: string;
  author: string;
  text: string;
  /** The head of the pull request when it was written, in which its `line` is counted. */
  commit?: string;
  path?: string;
  line?: number;
  /** The line is on the left of the diff, and so is counted in the base. */
  isOnBase?: boolean;
  /** The comment that began its thread. */
  thread?: number;
  isResolved?: boolean;
}

export interface CiCheck {
  name: string;
  state: "pending" | "passed" | "failed";
  /** The end of its log, or else whatever it has reported. */
  log(): Promise<string>;
}

/** A commit's status, as both forges give it but for the name of its state. */
export interface CommitStatus {
  context: string;
  state?: string;
  status?: string;
  description: string | null;
  target_url: string | null;
}
