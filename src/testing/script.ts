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
  handshake?: "hang" | "crash";
  ignoreCancel?: boolean;
  /** The stop reason after a cancel: `cancelled` by default, and `end_turn` in the OpenCode dialect. */
  cancelReply?: string;
  /** Outlive SIGTERM and a closed stdin. */
  stubborn?: boolean;
  /** A file that gets one JSON line at start, `{pid, argv, env}`, then one for each message received. */
  log?: string;
};

/** Steps run in order, also after a `reply` or an `error`. A turn that has neither ends with `end_turn`. */
export type Step =
  | { say: string; messageId?: string }
  | { echo: true }
  | { think: string }
  | { tool: string; kind?: string; status?: string }
  | { call: string; args?: object; say?: boolean }
  | { plan: string[] }
  | { usage: { inputTokens?: number; outputTokens?: number; costUsd?: number } }
  | { ask: string; kind?: string; input?: unknown; content?: object[]; allowed?: Step[]; denied?: Step[] }
  | { elicit: string; fields?: object; required?: string[] }
  | { update: object }
  | { notify: string; params?: object }
  | { stdout: string }
  | { stderr: string }
  | { providerError: string }
  | { hold: true }
  | { until: string }
  | { sleep: number }
  | { run: string[]; say?: boolean }
  | { leave: "child" | "session" | "orphan"; pidFile?: string }
  | { reply: string }
  | { error: { code: number; message: string; data?: unknown } }
  | { exit: number };
