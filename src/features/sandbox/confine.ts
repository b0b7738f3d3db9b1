import { existsSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { findProgram } from "../../config/find-program.js";
import { userFolder } from "../../config/home.js";
import { BroodError, type Scope } from "../../lifecycle/index.js";
import { inBubblewrap, type Mount } from "../../system/bubblewrap.js";
import type { Confine } from "../../system/launch.js";
import { isInside, realPath } from "../../system/paths.js";
import { agentMounts, otherSignIns } from "./agent-folders.js";
import { ownVariables } from "./agent-variables.js";
import type { Bounds } from "./bounds.js";
import { withoutCredentials } from "./credentials.js";
import { configuredHooks, gitAccess } from "./git-access.js";
import { arrange, hidden } from "./mounts.js";
import { type Aftermath, type Protected, protect } from "./protect.js";
import type { StandIns } from "./sign-in.js";
import { socketsIn, temporaryMounts } from "./temporary.js";

/** What agents and broodkit read from a project, and run or obey. */
const SETTINGS_FOLDERS = [".brood", ".claude", ".codex", ".gemini", ".opencode", ".qwen"];
const SETTINGS_FILES = [".mcp.json", "opencode.json", "opencode.jsonc"];
/** What the user's shell, git and desktop run from the user's folder, which may lie within a child's bounds. */
const STARTUP = `.profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshenv .zprofile .zshrc .zlogin
  .xprofile .gitconfig .claude.json .config/fish .config/git .config/systemd .config/autostart .local/bin`.split(/\s+/);

interface Enclosure extends Bounds, Aftermath {
  directory: string;
  /** The repository, if the directory is a worktree that broodkit made. */
  repository?: string;
  /** Opens the socket on which an agent reaches its supervisor, and gives its path. */
  socket?(scope: Scope): string;
  /** An agent needs these for its sign-in. */
  standIns?(): StandIns;
  /** It is for broodkit's own git, which writes every tracked file of a worktree, and its submodules. */
  checksOut?: boolean;
  /** It is for one command of broodkit's own git. */
  isOwnGit?: boolean;
}

/** Starts processes within these bounds. What that takes on disk is undone when their scope is released. */
export function confine(enclosure: Enclosure): Confine {
  return (start, scope, agent) => {
    const { directory, repository, write, hide, socket, standIns } = enclosure;
    if (!existsSync(start.cwd) || realPath(directory) !== directory) {
      throw new BroodError("usage", `${start.cwd} is gone, or has become a link. Put it back, or start a new child.`);
    }
    const [home, cwd] = [realPath(enclosure.home), realPath(start.cwd)];
    const isOwn = agent && ownVariables(agent, start.env);
    // Bubblewrap itself is started without them too, since the sandbox sees it in /proc.
    const given = withoutCredentials(start.env, (name) => Boolean(enclosure.env?.includes(name) || isOwn?.(name)));
    const git = gitAccess(directory, repository, enclosure.isOwnGit);
    // One that has become a link since it was planned would open wherever that leads.
    const extra = write.filter((path) => realPath(path) === path);
    for (const path of extra) if (!existsSync(path)) mkdirSync(path, { recursive: true });
    const writable = [directory, ...extra, ...git.writable];
    const startup = STARTUP.map((name) => ({ path: join(realPath(userFolder(start.env)), name) }));
    const settings = [...[...new Set([directory, cwd])].flatMap(settingsIn), ...startup];
    const guarded = enclosure.checksOut
      ? git.protected.filter(({ path }) => isTie(path, directory))
      : [...settings, ...git.protected, ...configuredHooks(directory, start.env)];
    // An agent's program may be a link that leads out of the folder on the PATH.
    const ofAgent = agent ? [...agent.reads, findProgram(start.command[0] ?? "", start) ?? ""] : [];
    const mounts: Mount[] = [
      ...temporaryMounts({ ...start, env: given }, [directory, repository ?? directory, ...ofAgent]),
      ...(agent && standIns ? agentMounts(agent.dialect, start.env, standIns, scope) : []),
      ...writable.map((path): Mount => ({ kind: "writable", path })),
      ...(git.emptied ? [{ kind: "empty", path: git.emptied } as const] : []),
      ...protect(guarded, writable, scope, enclosure),
      ...hidden([home, ...hide, ...otherSignIns(agent?.dialect, start.env), ...socketsIn(start.env)]),
    ];
    const view = arrange(mounts, directory);
    if (agent && socket) {
      const folder = join(home, "daemon");
      view.push({ kind: "hidden-folder", path: folder });
      view.push({ kind: "read-only", path: join(folder, "socket"), from: socket(scope) });
    }
    const env = { ...given, TMPDIR: "/tmp", ...(agent?.fetched && { npm_config_cache: "/tmp/npm-cache" }) };
    return inBubblewrap({ ...start, env }, view);
  };
}

/** Whether it ties a worktree to its repository, and is not something that a checkout writes. */
function isTie(path: string, worktree: string): boolean {
  return isInside(path, worktree) ? path === join(worktree, ".git") : basename(path) !== "modules";
}

function settingsIn(folder: string): Protected[] {
  return [
    ...SETTINGS_FOLDERS.map((name): Protected => ({ path: join(folder, name), placeholder: "folder" })),
    // OpenCode does not start if it has to write this, and cannot.
    { path: join(folder, ".opencode", ".gitignore"), placeholder: { text: ".gitignore\n" } },
    ...SETTINGS_FILES.map((name) => ({ path: join(folder, name) })),
  ];
}
