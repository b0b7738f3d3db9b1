import { existsSync, mkdirSync, readdirSync, unlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { userFolder } from "../../config/home.js";
import type { DialectName } from "../../config/known-agents.js";
import type { Environment, Scope } from "../../lifecycle/index.js";
import type { Mount } from "../../system/bubblewrap.js";
import { entryAt } from "../../system/no-follow.js";
import { realPath } from "../../system/paths.js";
import type { SignIn, StandIns } from "./sign-in.js";

/** A folder of an agent's own. It can add to it for as long as it runs, and finds what is there read-only. */
interface AgentFolder {
  /** A variable that moves it, and where it is below that. */
  moved: [variable: string, below?: string];
  /** Where it is otherwise, below the user's folder. */
  usual: string;
  /** Its sessions, which it may change for good. A name with a slash at its end is a folder. */
  kept?: string[];
  /** All is kept, since a database there makes and removes files beside itself. These folders are new and empty. */
  keptBut?: string[];
  /** What it must write, but may neither keep nor share, and so starts without. */
  fresh?: RegExp;
  signIn?: SignIn;
  /**
   * Its sandboxes share one stand-in for the folder, since a token can be renewed only once. It would obey these, so
   * each sandbox has its own where the user's is missing or `fresh`. A name without a dot is a folder.
   */
  apart?: string[];
}

const OF_CLAUDE =
  `agent-memory agents backups cache commands debug file-history hooks ide output-styles plans plugins rules
  session-env sessions shell-snapshots skills statsig tasks teams telemetry todos workflows CLAUDE.md remote-settings.json
  settings.json settings.local.json`.split(/\s+/);

// biome-ignore format: one line a folder
const FOLDERS: Partial<Record<DialectName, AgentFolder[]>> = {
  claude: [
    { moved: ["CLAUDE_CONFIG_DIR"], usual: ".claude", kept: ["projects/"], signIn: { file: ".credentials.json", lock: ".oauth_refresh.lock", banned: ".config.json" }, apart: OF_CLAUDE, fresh: /^(backups|cache|debug|file-history|ide|plans|session-env|sessions|shell-snapshots|statsig|tasks|telemetry|todos|history\.jsonl|\..*\.lock(\.owner)?)$/ },
  ],
  codex: [
    { moved: ["CODEX_HOME"], usual: ".codex", kept: ["sessions/"], signIn: { file: "auth.json" }, fresh: /\.sqlite|lock|^(\.?tmp|log|shell_snapshots|installation_id|models_cache\.json|(history|session_index)\.jsonl)$/ },
  ],
  copilot: [
    { moved: ["COPILOT_HOME"], usual: ".copilot", kept: ["session-state/"], fresh: /^logs$|\.lock$|\.db(-shm|-wal)?$/ },
    { moved: ["XDG_CACHE_HOME", "copilot"], usual: ".cache/copilot", fresh: /^pkg$/ },
  ],
  gemini: [
    { moved: ["GEMINI_CLI_HOME", ".gemini"], usual: ".gemini", kept: ["tmp/", "google_accounts.json"], signIn: { file: "oauth_creds.json" }, fresh: /^(history|projects\.json.*|state\.json)$/ },
  ],
  opencode: [
    { moved: ["XDG_DATA_HOME", "opencode"], usual: ".local/share/opencode", keptBut: ["bin", "repos", "snapshot", "worktree"], signIn: { file: "auth.json" } },
    { moved: ["XDG_STATE_HOME", "opencode"], usual: ".local/state/opencode", fresh: /^locks$/ },
    { moved: ["XDG_CACHE_HOME", "opencode"], usual: ".cache/opencode" },
    { moved: ["XDG_CONFIG_HOME", "opencode"], usual: ".config/opencode" },
  ],
  qwen: [
    { moved: ["QWEN_HOME"], usual: ".qwen", kept: ["projects/"], signIn: { file: "oauth_creds.json", lock: "oauth_creds.lock" }, fresh: /^(debug|extension-store|sessions|tmp|todos|\.openai-logs.*)$/ },
  ],
};

/** Programs that an agent has fetched into a folder that is otherwise kept. */
const PROGRAMS: Partial<Record<DialectName, string>> = { gemini: "tmp/bin" };

/** What an agent needs of its own folders. Nothing that it would later run can be changed for good. */
export function agentMounts(dialect: DialectName, env: Environment, standIns: () => StandIns, scope: Scope): Mount[] {
  return (FOLDERS[dialect] ?? []).flatMap((folder): Mount[] => {
    const path = made(pathOf(folder, env));
    const programs = PROGRAMS[dialect];
    const guarded: Mount[] = programs ? [{ kind: "read-only", path: made(join(path, programs)) }] : [];
    return [...mountsOf(path, folder, standIns, scope), ...guarded];
  });
}

/** The sign-in files of every known agent but this one. One that is unknown may be built on any of them. */
export function otherSignIns(dialect: DialectName | undefined, env: Environment): string[] {
  if (dialect === "generic") return [];
  const others = Object.entries(FOLDERS).flatMap(([name, folders]) => (name === dialect ? [] : folders));
  return others.flatMap((folder) => (folder.signIn ? [join(pathOf(folder, env), folder.signIn.file)] : []));
}

/** The folder that holds an agent's sign-in. */
export function agentFolder(dialect: DialectName, env: Environment): string {
  const [first] = FOLDERS[dialect] ?? [];
  return first ? pathOf(first, env) : userFolder(env);
}

function pathOf({ moved: [variable, below = ""], usual }: AgentFolder, env: Environment): string {
  const moved = env[variable];
  return realPath(moved ? resolve(moved, below) : resolve(userFolder(env), usual));
}

function mountsOf(folder: string, agentFolder: AgentFolder, standIns: () => StandIns, scope: Scope): Mount[] {
  const { kept = [], keptBut, fresh, signIn, apart } = agentFolder;
  if (keptBut) {
    const emptied = keptBut.map((name): Mount => ({ kind: "empty", path: made(join(folder, name)) }));
    return [{ kind: "writable", path: folder }, ...emptied];
  }
  for (const name of kept) if (name.endsWith("/")) made(join(folder, name));
  const isShown = (name: string): boolean => !fresh?.test(name) && name !== signIn?.file && name !== signIn?.lock;
  const entries = readdirSync(folder).filter((name) => isShown(name) && existsSync(join(folder, name)));
  const isKept = (name: string): boolean => kept.includes(name) || kept.includes(`${name}/`);
  const shown = entries.map((name): Mount => {
    const path = join(folder, name);
    return isKept(name) ? { kind: "writable", path, from: realPath(path) } : { kind: "read-only", path };
  });
  if (!signIn || !existsSync(join(folder, signIn.file))) return [{ kind: "empty", path: folder }, ...shown];

  const from = standIns().open(folder, signIn, apart !== undefined, scope);
  // A link that another sandbox has left would lead a mount elsewhere.
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    if (entry.isSymbolicLink()) unlinkSync(join(from, entry.name));
  }
  const own = (apart ?? []).flatMap((name): Mount[] => {
    const path = join(folder, name);
    if (entries.includes(name)) return [];
    return [name.includes(".") ? { kind: "read-only", path, from: standIns().blank } : { kind: "empty", path }];
  });
  return [{ kind: "writable", path: folder, from }, ...shown, ...own];
}

function made(folder: string): string {
  if (!entryAt(folder)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}
