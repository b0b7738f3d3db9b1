// What `brood init` puts into a project's settings.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { projectOf, realPathOf } from "./project.js";
import { readRegularFile } from "./regular-file.js";
import { projectFileOf, readHomeFile, readProjectFile } from "./settings-file.js";
import { decodeText } from "./text-file.js";
import { toolchainsIn } from "./toolchains.js";
import { parseAgentAndModel } from "./values.js";

export interface Choices {
  check?: string;
  setup?: string;
  agent?: string;
  review?: string;
  fallback?: string[];
  sandbox?: boolean;
}

export interface InitialSettings {
  file: string;
  /** Such as "npm". */
  toolchains: string[];
  /** The whole file as it is to be. */
  text: string;
  hasCheck: boolean;
}

/**
 * Each setting is what was chosen, or else what the project's or the home's file has, or else what the project's own
 * files suggest. The first of the `installed` agents writes, and the others review and stand in.
 */
export function initialSettings(home: string, cwd: string, chosen: Choices, installed: string[]): InitialSettings {
  const [top, here] = [projectOf(cwd), realPathOf(cwd)];
  const existing = projectFileOf(home, cwd);
  const own = existing && !relative(top, existing).startsWith("..") ? dirname(dirname(existing)) : undefined;
  const folder = own !== here && toolchainsIn(here)[0] ? here : (own ?? top);
  const file = join(folder, ".brood", "config.json");
  const [project = {}, user] = [
    folder === own ? readProjectFile(home, cwd)?.layer : undefined,
    readHomeFile(home).layer,
  ];
  const found = toolchainsIn(folder);
  const all = (part: "setup" | "check"): string | undefined =>
    found.flatMap((each) => each[part] ?? []).join(" && ") || undefined;
  // The setup runs at the top of a worktree.
  const setup =
    folder === top
      ? all("setup")
      : all("setup") && `cd '${relative(top, folder).replaceAll("'", "'\\''")}' && ${all("setup")}`;

  const work = { ...user.work, ...project.work };
  const known = { ...user, ...project };
  const author = chosen.agent ?? known.defaultAgent ?? installed[0];
  const others = author && installed.includes(author) ? installed.filter((name) => name !== author) : [];
  // A reviewer that stood in for the author would then approve its own agent's work.
  const reviewer = chosen.review ?? work.review ?? others[0];
  const standIn = others.find((name) => name !== parseAgentAndModel(`${reviewer}`).agent);
  const hasCheck = project.merge?.check ?? user.merge?.check;
  const writable = project.sandbox?.write ?? user.sandbox?.write ?? [];
  const missing = found.flatMap(({ write }) => write).filter((path) => !writable.includes(path));
  const unlessSet = (set: unknown, value: unknown): unknown => (set === undefined ? value : undefined);
  const values: [string[], unknown][] = [
    [["defaultAgent"], chosen.agent ?? unlessSet(known.defaultAgent, author)],
    [["worktree", "setup"], chosen.setup ?? unlessSet(project.worktree?.setup ?? user.worktree?.setup, setup)],
    [["merge", "check"], chosen.check ?? unlessSet(hasCheck, all("check"))],
    [
      ["sandbox", "write"],
      missing[0] && (chosen.sandbox ?? work.sandbox) !== false ? [...writable, ...missing] : undefined,
    ],
    [["work", "review"], chosen.review ?? unlessSet(work.review, others[0])],
    [["work", "fallback"], chosen.fallback ?? unlessSet(work.fallback ?? known.fallback, standIn && [standIn])],
    [["work", "sandbox"], chosen.sandbox],
  ];
  const before = existsSync(file) ? decodeText(readRegularFile(file, 1)) : "";
  const formattingOptions = { insertSpaces: !/^\t/m.test(before), tabSize: /^ +/m.exec(before)?.[0].length ?? 2 };
  const text = values.reduce(
    (edited, [path, value]) =>
      value === undefined
        ? edited
        : applyEdits(edited, modify(edited, path, value || value === false ? value : undefined, { formattingOptions })),
    before.trim() ? before : "{}\n",
  );
  return {
    file,
    toolchains: found.map(({ name }) => name),
    text,
    hasCheck: Boolean(chosen.check ?? hasCheck ?? all("check")),
  };
}

export function writeSettings({ file, text }: InitialSettings): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
