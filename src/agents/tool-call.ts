/** An ACP tool call, or what has changed about it: a later message with the same id updates the earlier one. */
export interface ToolCall {
  toolCallId: string;
  title?: string;
  kind?: string;
  status?: "pending" | "in_progress" | "completed" | "failed";
  locations?: { path: string }[];
  rawInput?: unknown;
  content?: unknown[];
}

/** What an agent asks to do. */
export interface Action {
  /** An ACP tool kind. */
  kind: string;
  /** What a person is shown: the command, the paths or the title. */
  subject: string;
  /** Its arguments, where the subject alone would not tell a person enough. */
  detail?: string;
  /** The files that it names. */
  paths: string[];
  /** The tool call as the agent describes it, with its diff if it has one. */
  call?: object;
}

/** The kinds of action that show files to a model. */
export const READING = ["read", "search"];

/** What an agent has to be told before it starts, since it would not ask, or would lose its turn to a denial. */
export interface Restraints {
  /** The kinds of action that would always be denied. */
  denied: string[];
  /** Even a read in its own directory may be one that it is not allowed. */
  asksToRead: boolean;
}

/** A request is `withdrawn` when its turn ends before anyone has answered. */
export type Verdict = "allowed" | "denied" | "withdrawn";
