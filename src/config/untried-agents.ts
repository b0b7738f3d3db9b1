/** An agent of the ACP registry that no test has run. It speaks the plain protocol, and is never downloaded. */
interface UntriedAgent {
  name: string;
  command: [string, ...string[]];
  /** The command that installs it or, for one that comes as a binary, its page. */
  install: string;
}

// biome-ignore format: one line an agent
export const UNTRIED_AGENTS: UntriedAgent[] = [
  { name: "agoragentic", command: ["agoragentic-mcp", "--acp"], install: "npm install -g agoragentic-mcp" },
  { name: "amp", command: ["amp-acp"], install: "https://github.com/tao12345666333/amp-acp" },
  { name: "antigravity", command: ["agy_acp_server.par", ...(process.platform === "linux" ? ["--uid="] : [])], install: "https://antigravity.google/docs/ide/extensions" },
  { name: "auggie", command: ["auggie", "--acp"], install: "npm install -g @augmentcode/auggie" },
  { name: "autohand", command: ["autohand", "--acp"], install: "https://github.com/autohandai/code-cli" },
  { name: "cline", command: ["cline", "--acp"], install: "npm install -g cline" },
  { name: "codebuddy", command: ["codebuddy", "--acp"], install: "npm install -g @tencent-ai/codebuddy-code" },
  { name: "cortex", command: ["cortex", "acp", "serve"], install: "https://docs.snowflake.com/en/user-guide/cortex-code/cortex-code" },
  { name: "corust", command: ["corust-agent-acp"], install: "https://github.com/Corust-ai/corust-agent-release" },
  { name: "crow", command: ["crow-cli", "acp"], install: "https://github.com/crow-cli/crow-cli" },
  { name: "cursor", command: ["cursor-agent", "acp"], install: "https://cursor.com/docs/cli/acp" },
  { name: "deepagents", command: ["deepagents-acp"], install: "npm install -g deepagents-acp" },
  { name: "devin", command: ["devin", "acp"], install: "https://docs.devin.ai/cli" },
  { name: "dimcode", command: ["dim", "acp"], install: "npm install -g dimcode" },
  { name: "dirac", command: ["dirac", "--acp"], install: "npm install -g dirac-cli" },
  { name: "droid", command: ["droid", "exec", "--output-format", "acp-daemon"], install: "npm install -g droid" },
  { name: "fast-agent", command: ["fast-agent-acp", "-x"], install: "uv tool install fast-agent-acp" },
  { name: "glm", command: ["glm-acp-agent"], install: "npm install -g glm-acp-agent" },
  { name: "goose", command: ["goose", "acp"], install: "https://github.com/block/goose" },
  { name: "grok", command: ["grok", "agent", "stdio"], install: "npm install -g @xai-official/grok" },
  { name: "harn", command: ["harn", "serve", "acp"], install: "https://harnlang.com" },
  { name: "junie", command: ["junie", "--acp=true"], install: "https://junie.jetbrains.com" },
  { name: "kilo", command: ["kilo", "acp"], install: "npm install -g @kilocode/cli" },
  { name: "kimchi", command: ["kimchi", "--mode", "acp"], install: "https://kimchi.dev" },
  { name: "kimi", command: ["kimi", "acp"], install: "https://github.com/MoonshotAI/kimi-cli" },
  { name: "minimax", command: ["mcode", "acp"], install: "npm install -g @minimax-ai/code" },
  { name: "minion", command: ["minion-code", "acp"], install: "uv tool install minion-code" },
  { name: "nova", command: ["nova", "acp"], install: "npm install -g @compass-ai/nova" },
  { name: "pi", command: ["pi-acp"], install: "npm install -g pi-acp" },
  { name: "poolside", command: ["pool", "acp"], install: "https://github.com/poolsideai/pool" },
  { name: "qoder", command: ["qodercli", "--acp"], install: "npm install -g @qoder-ai/qodercli" },
  { name: "sigit", command: ["sigit"], install: "npm install -g @smbcloud/sigit" },
  { name: "stakpak", command: ["stakpak", "acp"], install: "https://stakpak.dev" },
  { name: "vibe", command: ["vibe-acp"], install: "https://github.com/mistralai/mistral-vibe" },
  { name: "vtcode", command: ["vtcode", "acp"], install: "https://github.com/vinhnx/VTCode" },
];
