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

/** A request is `withdrawn` when its turn ends before anyone has answered. */
export type Verdict = "allowed" | "denied" | "withdrawn";
