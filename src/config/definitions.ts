import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../lifecycle/driver.js";
import { type Definition, readDefinition, type Source } from "./definition-file.js";
import { foldersUp } from "./project.js";
import { type MayRead, whyUnreadable } from "./regular-file.js";

export interface Where {
  cwd: string;
  env: Environment;
  home: string;
  mayRead?: MayRead;
}

export interface Problem {
  file: string;
  /** Does not name the file. */
  message: string;
}

/** The nearest definition of each name, unless that one is disabled. Never throws: a broken file is a problem. */
export function loadDefinitions(where: Where): { definitions: Definition[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const nearest = new Map<string, { definition: Definition; disabled: boolean; source: Source }>();
  const visited = new Set<string>();

  function visit(path: string, source: Source): void {
    try {
      if (existsSync(path) && statSync(path).isDirectory()) enter(path, source);
      else if (/(?<!\/readme)\.md$/i.test(path)) read(path, source);
    } catch (error) {
      problems.push({ file: path, message: whyUnreadable(error) });
    }
  }

  /** Each folder is entered once, however many links lead to it. */
  function enter(folder: string, source: Source): void {
    const real = realpathSync(folder);
    if (visited.has(real)) return;
    visited.add(real);
    if (source.mayRead?.(real) === false) throw new Error("the sandbox hides it");
    for (const entry of readdirSync(folder).sort()) if (!entry.startsWith(".")) visit(join(folder, entry), source);
  }

  function read(file: string, source: Source): void {
    const found = readDefinition(file, source);
    const { name } = found.definition;
    const rival = nearest.get(name);
    if (rival?.source === source) throw new Error(`${rival.definition.file} has the name ${name} too, and is used`);
    if (!rival) nearest.set(name, { ...found, source });
  }

  for (const source of sourcesOf(where)) visit(source.folder, source);
  const enabled = [...nearest.values()].filter(({ disabled }) => !disabled);
  return { definitions: enabled.map(({ definition }) => definition), problems };
}

/** Nearest first, but Copilot's last, since no agent here is theirs. The project ends below the user's own folder. */
function sourcesOf({ cwd, env, home, mayRead }: Where): Source[] {
  const user = env.HOME ? resolve(env.HOME) : undefined;
  const above = foldersUp(resolve(cwd));
  const project = user && above.includes(user) ? above.slice(0, above.indexOf(user)) : above;
  const { XDG_CONFIG_HOME: named = "" } = env;
  const config = isAbsolute(named) ? named : user && join(user, ".config");
  const guarded = (source: Source): Source => ({ ...source, mayRead });
  return [
    ...project.flatMap((folder) => [...sourcesIn(join(folder, ".brood")), ...vendorsIn(folder)]).map(guarded),
    ...(user ? [...sourcesIn(join(user, ".brood")), ...sourcesIn(home), ...vendorsIn(user)] : sourcesIn(home)),
    ...(config ? sourcesIn(join(config, "opencode"), "opencode") : []),
    ...project.flatMap((folder) => sourcesIn(join(folder, ".github"), "copilot")).map(guarded),
    ...(user ? [".github", ".copilot"].flatMap((name) => sourcesIn(join(user, name), "copilot")) : []),
  ];
}

function vendorsIn(folder: string): Source[] {
  return [...sourcesIn(join(folder, ".claude"), "claude"), ...sourcesIn(join(folder, ".opencode"), "opencode")];
}

const OTHER_FOLDERS = { claude: [], opencode: ["agent"], copilot: ["chatmodes"] };

function sourcesIn(folder: string, vendor?: Source["vendor"]): Source[] {
  return ["agents", ...(vendor ? OTHER_FOLDERS[vendor] : [])].map((name) => ({ folder: join(folder, name), vendor }));
}
