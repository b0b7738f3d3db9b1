/** What has to be known of an agent before its dialect is loaded or its process started. */
export interface KnownAgent<Name = string> {
  /** Also the name of its file in agents/acp/dialects/, and of the vendor's own program. */
  name: Name;
  /** The program that speaks ACP, and its arguments. */
  command: [string, ...string[]];
  /** The release that is tested, and that npx fetches. */
  pinned: string;
  /** OpenTelemetry's name for its model provider, if it has only one. */
  provider?: string;
  /** Present if it tells no cost. Its tokens are priced by the model of its `session`, or the one that each `answer` names. */
  pricedBy?: "session" | "answer";
  /**
   * Why its children cannot simply share a process. `by-directory`: it keeps MCP servers by directory, so one child
   * would call with another's token. `never`: its signs of a failing provider name no session.
   */
  sharing?: "by-directory" | "never";
  /** Its process is told which folders to trust, so a process that was started for one worktree serves no other. */
  trustsByPath?: true;
  /** It is never chosen as the default, is listed only if installed, and leaves its name to anything of the user's. */
  optional?: true;
  /**
   * What the vendor's own program takes before a session's id, to open that. It may need the session's `folder` to be
   * there still, or to be in the user's `checkout`, since it does not trust a worktree.
   */
  resume?: { args: string; needs?: "folder" | "checkout" };
}

/** In order of preference. */
// biome-ignore format: one line an agent
export const KNOWN_AGENTS = [
  { name: "opencode", command: ["opencode", "acp"], pinned: "opencode-ai@1.19.5", sharing: "by-directory", resume: { args: "--session", needs: "folder" } },
  { name: "claude", command: ["claude-agent-acp"], pinned: "@agentclientprotocol/claude-agent-acp@0.117.1", provider: "anthropic", resume: { args: "--resume" } },
  { name: "codex", command: ["codex-acp"], pinned: "@agentclientprotocol/codex-acp@2.13.0", provider: "openai", pricedBy: "session", resume: { args: "--cd . resume" } },
  { name: "gemini", command: ["gemini", "--acp"], pinned: "@google/gemini-cli@0.72.0", provider: "gcp.gemini", pricedBy: "answer", sharing: "never", trustsByPath: true, resume: { args: "--resume", needs: "checkout" } },
  { name: "copilot", command: ["copilot", "--acp"], pinned: "@github/copilot@1.0.102", pricedBy: "answer", optional: true, resume: { args: "--resume" } },
  { name: "qwen", command: ["qwen", "--acp"], pinned: "@qwen-code/qwen-code@0.24.4", pricedBy: "session", trustsByPath: true, optional: true, resume: { args: "--resume", needs: "folder" } },
] as const satisfies KnownAgent[];

export type DialectName = "generic" | (typeof KNOWN_AGENTS)[number]["name"];

export function knownAgent(name: string | undefined): KnownAgent<DialectName> | undefined {
  return KNOWN_AGENTS.find((agent) => agent.name === name);
}
