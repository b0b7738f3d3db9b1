import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../lifecycle/index.js";
import { builtFile } from "../../package.js";
import type { Mount } from "../../system/bubblewrap.js";
import type { StartOptions } from "../../system/launch.js";
import { realPath } from "../../system/paths.js";

/** Where the user's sockets are, through which a process could have others act for it. */
const TEMPORARY = ["/tmp", "/var/tmp", "/run"];
const PATH = /(?<![\w.~-])\/[^\s"'`:;,=&|<>()\\]+/g;
/** These lead to sockets, or to nothing that a run needs. */
const IGNORED = /^(?:OLDPWD|TMPDIR|XDG_RUNTIME_DIR|DBUS_\w+|TMUX\w*)$/;

/** New, empty temporary folders. Each entry of them that the process refers to is bound back, read-only. */
export function temporaryMounts({ command, cwd, env }: StartOptions, needed: string[]): Mount[] {
  const values = Object.entries(env).flatMap(([name, value = ""]) => (IGNORED.test(name) ? [] : [value]));
  const named = [...command, ...values, ...needed].flatMap((text) => [...text.split(":"), ...(text.match(PATH) ?? [])]);
  const paths = [...new Set([cwd, process.execPath, builtFile(""), ...named])].filter((path) => path.startsWith("/"));
  const referred = paths.filter((path) => !isSocket(path)).flatMap((path) => [path, realPath(path)]);
  const folders = [...new Set(TEMPORARY.filter(existsSync).map(realPath))];
  const entries = folders.flatMap((folder) => referred.flatMap((path) => entryOf(folder, path) ?? []));
  const kept = new Set([...entries, realPath("/etc/resolv.conf")]);
  kept.delete("/run/user");
  return [
    ...folders.map((path): Mount => ({ kind: "empty", path })),
    ...[...kept].filter(existsSync).map((path): Mount => ({ kind: "read-only", path })),
  ];
}

/** The sockets that its variables name, such as that of an SSH agent, wherever they are. */
export function socketsIn(env: Environment): string[] {
  return Object.values(env).flatMap((value) => value?.match(PATH)?.filter(isSocket) ?? []);
}

function entryOf(folder: string, path: string): string | undefined {
  const [name] = path.startsWith(`${folder}/`) ? path.slice(folder.length + 1).split("/") : [];
  return name && name !== "." && name !== ".." ? join(folder, name) : undefined;
}

function isSocket(path: string): boolean {
  return existsSync(path) && statSync(path).isSocket();
}
