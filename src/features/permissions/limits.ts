import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { textAt } from "../../agents/acp/json.js";
import { type Action, READING } from "../../agents/tool-call.js";
import { userFolder } from "../../config/home.js";
import { projectOf } from "../../config/project.js";
import { plainToolName, type ToolLimit } from "../../config/tool-limits.js";
import type { Environment } from "../../lifecycle/index.js";
import { isInside, realPath } from "../../system/paths.js";
import { placesRead, type Surroundings } from "./reads.js";
import { matches, realPathsOf } from "./rules.js";

/** Whether one definition's limits forbid an action, or any part of it. */
export function forbids(limits: ToolLimit[], action: Action, around: Surroundings): boolean {
  const { kind, subject, paths, call } = action;
  const cwd = realPath(around.cwd);
  // The `looser` spellings count against the action, and never for it.
  const denies = (kinds: string[], spellings: string[], looser: string[] = []): boolean => {
    const isHit = (limit: ToolLimit): boolean =>
      [...spellings, ...(limit.denies ? looser : [])].some((text) => fits(limit, text));
    return limits.findLast((limit) => kinds.includes(limit.kind) && isHit(limit))?.denies === true;
  };
  const deniesFiles = (kindsAt: (file: string) => string[], files: string[] | undefined): boolean => {
    if (!files?.length) return limits.some((limit) => limit.denies && kindsAt(cwd).includes(limit.kind));
    return files.some((file) => {
      const spellings = spellingsOf(file, cwd, around.env);
      const names = relative(isInside(file, cwd) ? cwd : "/", file).split("/");
      const looser = [...spellings.map((path) => `${path}/`), ...names];
      return denies(kindsAt(file), spellings, looser) || (!isInside(file, cwd) && denies(["outside"], [file]));
    });
  };

  if (READING.includes(kind)) return deniesFiles(() => [kind], placesRead(action, around));
  if (["edit", "delete", "move"].includes(kind)) {
    const files = paths.flatMap((path) => realPathsOf(path, cwd) ?? resolve(cwd, path));
    return deniesFiles((file) => (existsSync(file) ? ["edit"] : ["edit", "create"]), files);
  }
  if (kind === "execute") {
    const endings = (command: string): string[] => [command, `${command} `];
    return commandsIn(subject).some((command) => denies([kind], endings(command), endings(plainCommand(command))));
  }
  if (kind === "fetch") {
    const url = textAt(call, "rawInput", "url") ?? subject;
    return denies([kind], [url, `domain:${URL.parse(url)?.hostname}`]);
  }
  return kind !== "think" && denies(["other"], [plainToolName(textAt(call, "title") ?? subject)]);
}

/** Whether the limits deny a kind of action with no exception. */
export function deniesAll(limits: ToolLimit[], kind: ToolLimit["kind"]): boolean {
  const last = limits.findLast((limit) => limit.kind === kind && (!limit.denies || limit.pattern === undefined));
  return last?.denies === true;
}

/** Whether the limits deny any action of a kind. */
export function deniesSome(limits: ToolLimit[], kind: ToolLimit["kind"]): boolean {
  const last = limits.findLast((limit) => limit.kind === kind && (limit.denies || limit.pattern === undefined));
  return last?.denies === true;
}

function fits({ pattern }: ToolLimit, text: string): boolean {
  return pattern === undefined || matches(pattern.replaceAll("**/", "*"), text);
}

/** A file as definitions write it: `/a/b`, `//a/b`, `b`, `./b`, `~/b`, and `/b` from the project's top. */
function spellingsOf(file: string, cwd: string, env: Environment): string[] {
  const from = (top: string, prefix: string): string[] => (isInside(file, top) ? [prefix + relative(top, file)] : []);
  const near = relative(cwd, file);
  return [file, `/${file}`, near, `./${near}`, ...from(realPath(userFolder(env)), "~/"), ...from(projectOf(cwd), "/")];
}

/** A command without quotes, extra spaces, a time limit, a priority, or git's options before its verb. */
function plainCommand(command: string): string {
  const words = command.replace(/["'\\]/g, "").replace(/\s+/g, " ");
  const bare = words.replace(/^(?:(?:timeout|nice|-\S+|[\d.]+[smhd]?) )+/, "").replace(WRAPPERS, "");
  return bare.replace(/^git (?:(?:-[cC] \S+|--[\w-]+(?:=\S+)?) )+/, "git ");
}

const NO_FILE = /[ \t](?:[12]?>&[12-]|[12&]?>>?[ \t]*\/dev\/null)(?=[ \t;|]|$)/g;
/** A quoted text in which nothing is run, an escaped character, or any character that does not end a command. */
const COMMAND = /(?:'[^']*'|"(?:[^"\\$`]|\\.|\$(?!\())*"|\\.|[^;&|<>`()\n\r])+/gs;
const WRAPPERS = /^(?:(?:\w+=\S*|sudo|env|command|exec|time|nohup|xargs|then|do|else|[{!])\s+)+/;

/** The simple commands of a command line, each also without what only wraps it. A redirection's file counts as one. */
function commandsIn(line: string): string[] {
  const commands = (line.replace(NO_FILE, "").match(COMMAND) ?? []).map((part) => part.trim()).filter(Boolean);
  const all = commands.flatMap((command) => {
    const bare = command.replace(WRAPPERS, "").replace(/^\/(?:usr\/)?(?:local\/)?bin\//, "");
    const [, , script] = /^(?:ba|z|da)?sh\s+-l?c\s+(["'])(.*)\1$/s.exec(bare) ?? [];
    return script === undefined ? [command, bare] : commandsIn(script);
  });
  return all.length > 0 ? all : [line];
}
