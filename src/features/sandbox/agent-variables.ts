import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { userFolder } from "../../config/home.js";
import type { DialectName } from "../../config/known-agents.js";
import type { Environment } from "../../lifecycle/index.js";
import type { ConfinedAgent } from "../../system/launch.js";
import { agentFolder } from "./agent-folders.js";

/**
 * Tells which variables are an agent's own, so that it can sign in. Only the user's configuration is asked, and never
 * a project's, which a child could write for its own children.
 */
export function ownVariables({ dialect, variables }: ConfinedAgent, env: Environment): (name: string) => boolean {
  const own = [PROXY, ...variables, ...(BY_DIALECT[dialect]?.(env, agentFolder(dialect, env)) ?? [])];
  return (name) => own.some((each) => (typeof each === "string" ? each === name : each.test(name)));
}

type Names = (string | RegExp)[];

/** An agent may have no other way to its provider, and the address can hold a password. */
const PROXY = /^(?:https?|all)_proxy$/i;
const AWS = /^AWS_/;
const GOOGLE_CLOUD = /^GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_ACCESS_TOKEN)$/;
const AZURE = /^AZURE_(?:CLIENT_|FEDERATED_TOKEN_FILE$)/;
/** OpenCode finds a provider by its key alone. Keys that open more than models, such as GITHUB_TOKEN, are not here. */
const MODEL_PROVIDERS =
  `AI_GATEWAY ANTHROPIC AZURE AZURE_OPENAI BASETEN CEREBRAS CHUTES COHERE DASHSCOPE DEEPINFRA DEEPSEEK
  FIREWORKS GEMINI GOOGLE GOOGLE_GENERATIVE_AI GROQ MINIMAX MISTRAL MOONSHOT NEBIUS NVIDIA OLLAMA OPENAI OPENROUTER
  PERPLEXITY REQUESTY TOGETHER VENICE XAI ZHIPU`.split(/\s+/);

const BY_DIALECT: Partial<Record<DialectName, (env: Environment, folder: string) => Names>> = {
  claude(env, folder) {
    const settings = textOf(join(folder, "settings.json"), "/etc/claude-code/managed-settings.json");
    const uses = (cloud: string): boolean =>
      /^(?:1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${cloud}`] ?? "") ||
      new RegExp(`"CLAUDE_CODE_USE_${cloud}"\\s*:\\s*"?(?:1|true|yes|on)`, "i").test(settings);
    const servers = textOf(join(env.CLAUDE_CONFIG_DIR || userFolder(env), ".claude.json"));
    return [
      /^(?:ANTHROPIC_(?!ADMIN)|CLAUDE_)/,
      ...(uses("BEDROCK") || uses("MANTLE") ? [AWS] : []),
      ...(uses("VERTEX") ? [GOOGLE_CLOUD] : []),
      ...(uses("FOUNDRY") ? [AZURE] : []),
      ...expanded(found(settings, /"apiKeyHelper"\s*:\s*"((?:\\.|[^"\\])*)"/g).join()),
      ...found(servers, /\$\{(\w+)/g),
    ];
  },
  codex(env, folder) {
    const config = `${textOf("/etc/codex/config.toml", join(folder, "config.toml"))}\n${env.CODEX_CONFIG ?? ""}`;
    const naming = /\b(?:env_key|bearer_token_env_var|env_vars|env_http_headers)"?\s*[=:]\s*(\[[^\]]*|\{[^}]*|\S+)/g;
    const values = [...found(config, naming), ...found(config, /\.env_http_headers\]([^[]*)/g)];
    return [
      /^(?:CODEX_|OPENAI_(?!ADMIN))/,
      ...(/model_provider"?\s*[=:]\s*["']amazon-bedrock/.test(config) ? [AWS] : []),
      ...found(values.join(), /["'](\w+)["']/g),
    ];
  },
  copilot(env, folder) {
    const needsGitHub = !env.COPILOT_GITHUB_TOKEN && !env.COPILOT_PROVIDER_BASE_URL;
    const token = env.GH_TOKEN ? "GH_TOKEN" : "GITHUB_TOKEN";
    return [/^COPILOT_/, ...(needsGitHub ? [token] : []), ...expanded(textOf(join(folder, "mcp-config.json")))];
  },
  gemini: (_, folder) => [
    /^GEMINI_|^GOOGLE_(?:API_KEY|\w+_BASE_URL)$/,
    GOOGLE_CLOUD,
    ...expanded(textOf(join(folder, "settings.json"))),
  ],
  opencode(env) {
    const folder = join(env.XDG_CONFIG_HOME || join(userFolder(env), ".config"), "opencode");
    const files = ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
    const config = `${textOf(...files, env.OPENCODE_CONFIG ?? "")}\n${env.OPENCODE_CONFIG_CONTENT ?? ""}`;
    return [
      /^OPENCODE_/,
      "AWS_BEARER_TOKEN_BEDROCK",
      ...MODEL_PROVIDERS.map((provider) => `${provider}_API_KEY`),
      ...(/"amazon-bedrock["/]/.test(config) ? [AWS] : []),
      ...(/"google-vertex[\w-]*["/]/.test(config) ? [GOOGLE_CLOUD] : []),
      ...found(config, /\{env:(\w+)\}/g),
      ...found(found(config, /"env"\s*:\s*\[([^\]]*)/g).join(), /"(\w+)"/g),
    ];
  },
  qwen(_, folder) {
    const settings = textOf(join(folder, "settings.json"));
    const type = /"selectedType"\s*:\s*"(anthropic|gemini)"/.exec(settings)?.[1] ?? "openai";
    return [
      /^(?:QWEN|DASHSCOPE|BAILIAN)_/,
      `${type.toUpperCase()}_API_KEY`,
      ...found(settings, /"envKey"\s*:\s*"(\w+)"/g),
      ...expanded(settings),
    ];
  },
};

/** The text of those files that exist, less the lines that are comments. */
function textOf(...paths: string[]): string {
  const files = paths.filter((path) => existsSync(path) && statSync(path).isFile());
  return files.map((path) => readFileSync(path, "utf8").replace(/^[ \t]*(?:#|\/\/).*/gm, "")).join("\n");
}

/** The variables that a text refers to as a shell would. */
function expanded(text: string): string[] {
  return found(text, /\$\{?(\w+)/g);
}

function found(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, group = ""]) => group);
}
