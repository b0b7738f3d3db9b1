// Files of which one part judges the code while the rest is code: a manifest's test script, and Rust's inline tests.
import { basename } from "node:path";
import { parseJson } from "../../../agents/acp/json.js";

export interface Section {
  role: "test" | "setup";
  /** That part of a file's text. */
  of(text: string): string;
  /** The text of `rest`, with that part as `donor` has it. */
  graft(rest: string, donor: string): string;
}

type Manifest = Record<string, unknown> & { scripts?: Record<string, unknown> };

const RUST_TESTS =
  /^#\[cfg\((?:all\()?test\b.*\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+(?:;| ?\{[\s\S]*?^\})\n?/gm;
/** A table or a section, up to the next. */
const PYTHON_SETTINGS =
  /^\[(?:tool[.:](?:pytest|tox|coverage)|coverage:|tool\.hatch\.envs).*\n(?:[^[\n].*(?:\n|$)|\n)*/gm;
const CARGO_SETTINGS =
  /^\[(?:\[test\]|profile\.test|lib)\].*\n(?:[^[\n].*(?:\n|$)|\n)*|^(?:autotests|default-members|exclude) *=.*\n/gm;
const RUNNER_KEYS = ["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"];

export function sectionOf(path: string, commands: string): Section | undefined {
  const name = basename(path);
  if (name.endsWith(".rs")) return matching("test", RUST_TESTS);
  if (name === "pyproject.toml" || name === "setup.cfg") return matching("setup", PYTHON_SETTINGS);
  if (name === "Cargo.toml") return matching("setup", CARGO_SETTINGS);
  return name === "package.json" ? ofManifest(commands) : undefined;
}

/** The scripts of a package.json that these commands may call, directly or through one another, and all for tests. */
export function scriptsCalled(manifest: string, commands: string): [name: string, script: string][] {
  const all = Object.entries(readManifest(manifest).scripts ?? {}).map(([name, text]): [string, string] => [
    name,
    `${text}`,
  ]);
  const words = new Set(["test", ...wordsOf(commands)]);
  // A set's loop also visits what is added during it.
  for (const word of words) {
    for (const [, script] of all.filter(([name]) => isCalledBy(word, name)))
      for (const next of wordsOf(script)) words.add(next);
  }
  return all.filter(([name]) => [...words].some((word) => isCalledBy(word, name)));
}

function isCalledBy(word: string, script: string): boolean {
  if (word.endsWith(":*")) return script.startsWith(word.slice(0, -1));
  return [word, `pre${word}`, `post${word}`].includes(script);
}

function wordsOf(command: string): string[] {
  return command.match(/[\w:*.-]+/g) ?? [];
}

/** Each match takes the place of the one that stood there, so that a formatter finds the file as it expects. */
function matching(role: Section["role"], pattern: RegExp): Section {
  const partsOf = (text: string): string[] => [...(text.match(pattern) ?? [])];
  return {
    role,
    of: (text) => partsOf(text).join("\n").trim(),
    graft(rest, donor) {
      const parts = partsOf(donor);
      return [rest.replace(pattern, () => parts.shift() ?? ""), ...parts].join("\n");
    },
  };
}

function ofManifest(commands: string): Section {
  const partOf = (text: string): Manifest => {
    const manifest = readManifest(text);
    const settings = Object.fromEntries(RUNNER_KEYS.map((key) => [key, manifest[key]]));
    return { ...settings, scripts: Object.fromEntries(scriptsCalled(text, commands)) };
  };
  return {
    role: "setup",
    of: (text) => JSON.stringify(partOf(text), undefined, 2),
    graft(rest, donor) {
      const [manifest, part] = [readManifest(rest), partOf(donor)];
      const replaced = Object.fromEntries(scriptsCalled(rest, commands).map(([name]) => [name, undefined]));
      const scripts = { ...manifest.scripts, ...replaced, ...part.scripts };
      return `${JSON.stringify({ ...manifest, ...part, scripts }, undefined, /^[ \t]+/m.exec(rest)?.[0])}\n`;
    },
  };
}

function readManifest(text: string): Manifest {
  return Object(parseJson(text.trim()));
}
