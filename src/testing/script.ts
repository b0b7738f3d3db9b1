/** The environment variable in which a script travels to its process, as JSON. */
export const SCRIPT_VARIABLE = "SCRIPTED_AGENT";

export type Script = {
  /** A prompt plays the first turn whose `when`, a regular expression, matches its text. No `when` always matches. */
  turns: { when?: string; steps: Step[] }[];
  dialect?: "generic" | "opencode";
  /** How an earlier session is taken up. `load` replays history first; `fail` offers to resume, then errors. */
  resume?: "resume" | "load" | "none" | "fail";
  /** The values of the `model` config option. A session starts with the first. */
  models?: string[];
  /** Laid over the `agentCapabilities` that it advertises. */
  capabilities?: object;
  /** Take `_session/steering` in mid-turn. */
  steering?: boolean;
  /** What it does on `initialize`, in place of answering. */
  handshake?: "hang" | "crash";
  /** Go on after `session/cancel`. Otherwise a cancel stops the steps, and is replied to. */
  ignoreCancel?: boolean;
  /** The stop reason after a cancel: `cancelled` by default, and `end_turn` in the OpenCode dialect. */
  cancelReply?: string;
  /** Outlive SIGTERM and a closed stdin. */
  stubborn?: boolean;
  /** A file that gets one JSON line at start, `{pid, argv, env}`, then one for each message received. `env` has every secret. */
  log?: string;
};

/** Steps run in order, also after a `reply` or an `error`. A turn that has neither ends with `end_turn`. */
export type Step =
  | { say: string; messageId?: string }
  | { echo: true }
  | { think: string }
  /** A tool call with that title, and then its completion. */
  | { tool: string; kind?: string; status?: string }
  /** Calls a delegation tool. With `say`, it says the result. */
  | { call: string; args?: object; say?: boolean }
  | { plan: string[] }
  /** Tokens are added to the reply. Cost is added to the session's total in this process, and that total is sent. */
  | { usage: { inputTokens?: number; outputTokens?: number; costUsd?: number } }
  /** Asks for permission, with ACP `content` such as a diff, and then plays the `allowed` or the `denied` steps. */
  | { ask: string; kind?: string; input?: unknown; content?: object[]; allowed?: Step[]; denied?: Step[] }
  /** Asks the person to fill in a form, whose fields are JSON Schemas, and then says the response as JSON. */
  | { elicit: string; fields?: object; required?: string[] }
  /** Any `session/update`. */
  | { update: object }
  /** Any other notification, with the session's id. */
  | { notify: string; params?: object }
  /** Writes exactly that text, and adds no newline. */
  | { stdout: string }
  /** Writes a line, with `{session}` and `{now}` filled in. */
  | { stderr: string }
  /** Writes OpenCode's `stream error` line for this session. */
  | { providerError: string }
  /** Waits for a cancel. */
  | { hold: true }
  /** Waits for a file to exist. */
  | { until: string }
  /** Waits for that many milliseconds. */
  | { sleep: number }
  /** Runs a command and waits. With `say`, it says the command's stdout. A cancel sends the command SIGTERM. */
  | { run: string[]; say?: boolean }
  /** Leaves a process that sleeps for ten minutes: a plain child, one in a session of its own, or an orphan. */
  | { leave: "child" | "session" | "orphan"; pidFile?: string }
  /** Answers the prompt with that stop reason. */
  | { reply: string }
  | { error: { code: number; message: string; data?: unknown } }
  /** Exits with that code. */
  | { exit: number };
