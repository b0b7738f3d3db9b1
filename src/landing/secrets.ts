// The secrets that a child could have read, and those that its change would bring into the repository.

import { parseEnv } from "node:util";
import type { Core } from "../features/feature.js";
import type { Environment } from "../lifecycle/index.js";
import { Git } from "../system/git.js";
import { credentialsIn, redact, SHORTEST, secretsIn, withoutSecrets } from "../system/secrets.js";
import {
  type Change,
  includedTexts,
  isDotenv,
  usersCheckoutOf,
  type WorktreePlan,
  worktreeOf,
} from "../worktrees/index.js";
import { type ChangedFile, linesOnlyIn, readChangedFiles } from "./changed-files.js";
import type { Attempt } from "./gate.js";
import { settingsOf } from "./settings.js";

/** A file, and the secrets that are new in it. Each is at most one line, so that it can be found in a patch. */
export type FileWithSecrets = { file: ChangedFile; secrets: string[] };

/** A name and its value in JSON, YAML, TOML or an .ini file. */
const SETTING = /([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+)$)/gm;
/** A line that is nothing but a token, or a part of a key. */
const BARE_VALUE = /^[\w+/.~-]{16,}=*$/gm;
/** A value that any project might have by itself: a word, a number, or an address on the same machine. */
const COMMONPLACE =
  /^(?:[A-Za-z]?[a-z]+|[A-Z]+|[\d.]+|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?(?:\/[a-z\d/_-]{0,20})?)$/;
/** A .env that is meant to be committed, with values that stand for real ones. */
const TEMPLATE = /\.(?:example|sample|template|dist|defaults|test|testing|ci)$/;
const KEY_ARMOR = /^\W*-----[A-Z ]+-----\W*$/;

/** Gives the function that takes every secret out of a text about a worktree's work. */
export async function secretsCleaner(
  core: Core,
  worktree: WorktreePlan,
  env: Environment,
): Promise<(text: string) => Promise<string>> {
  const known = await knownSecrets(core, worktree, env);
  return (text) => withoutSecrets(redact(text, known));
}

/** What a gate has found, fit to be stored and shown. */
export async function withoutKnownSecrets<Found extends { summary?: string; details?: string }>(
  attempt: Attempt,
  found: Found,
): Promise<Found> {
  const clear = await cleanerOf(attempt);
  const { summary, details } = found;
  return { ...found, summary: summary && (await clear(summary)), details: details && (await clear(details)) };
}

/** `secretsCleaner`, for a child that may have no worktree. */
export async function cleanerOf({ core, child, env }: Attempt): Promise<(text: string) => Promise<string>> {
  const worktree = worktreeOf(core, child);
  return worktree ? secretsCleaner(core, worktree, env) : (text) => withoutSecrets(text, env);
}

/** A value that the base has anywhere is no secret any more, and is often only a stand-in for one. */
export async function secretsInChange(
  core: Core,
  worktree: WorktreePlan,
  { base, tree }: Pick<Change, "base" | "tree">,
  env: Environment,
  files?: ChangedFile[],
): Promise<FileWithSecrets[]> {
  const git = Git.ofRepository(worktree.repository, env);
  const known = await knownSecrets(core, worktree, env);
  const found: FileWithSecrets[] = [];
  for (const file of files ?? (await readChangedFiles(git, await git.edits(base, tree)))) {
    const secrets = await secretsAddedTo(file, known);
    if (secrets.length > 0) found.push({ file, secrets });
  }
  if (found.length === 0) return [];
  const all = new Set(found.flatMap(({ secrets }) => secrets));
  const search = [
    "grep",
    "--fixed-strings",
    "--text",
    "--only-matching",
    "-h",
    "--no-line-number",
    "--no-column",
    "--no-color",
  ];
  const old = new Set((await git.ask([...search, "-f", "-", base], [...all].join("\n")))?.split("\n"));
  const fresh = found.map(({ file, secrets }) => ({ file, secrets: secrets.filter((secret) => !old.has(secret)) }));
  return fresh.filter(({ secrets }) => secrets.length > 0);
}

async function secretsAddedTo({ path, text, oldText }: ChangedFile, known: string[]): Promise<string[]> {
  // Without its NULs, UTF-16 reads as text. The lines around a key are needed to know it, even if they are not new.
  const old = oldText.replaceAll("\0", "").replace(/^.*-----.*$/gm, "");
  const added = linesOnlyIn(text.replaceAll("\0", ""), old)
    .map((line) => line.text)
    .join("\n");
  const variables = isDotenv(path) && !TEMPLATE.test(path) ? credentialsIn(parseEnv(added) as Environment) : [];
  const found = [...(await secretsIn(added)), ...variables, ...known.filter((secret) => added.includes(secret))];
  return [...new Set(found.flatMap(linesOf))];
}

/** The credentials among the caller's variables and the agents' own, and every value of the files that are copied in. */
async function knownSecrets(core: Core, worktree: WorktreePlan, env: Environment): Promise<string[]> {
  const top = usersCheckoutOf(core, worktree);
  const ofAgents = Object.values(settingsOf(core, worktree, env).agents).map((agent) => agent.env ?? {});
  const copied = (await includedTexts(top, Git.in(top, env))).flatMap(([name, text]) => valuesIn(name, text));
  const values = [...[env, ...ofAgents].flatMap(credentialsIn), ...copied].flatMap(linesOf);
  return [...new Set(values.flatMap((value) => [value, Buffer.from(value).toString("base64").replace(/=+$/, "")]))];
}

function valuesIn(name: string, text: string): string[] {
  const settings = isDotenv(name)
    ? [parseEnv(text) as Environment]
    : [...text.matchAll(SETTING)].map(([, key = "", ...values]) => ({ [key]: values.find(Boolean) }));
  const values = [...settings.flatMap(Object.values), ...(text.match(BARE_VALUE) ?? [])];
  return [...settings.flatMap(credentialsIn), ...values.filter((value) => value && !COMMONPLACE.test(value))];
}

function linesOf(secret: string): string[] {
  const lines = secret.split(/\r?\n|\\n/).map((line) => line.trim());
  return lines.filter((line) => line.length >= SHORTEST && !KEY_ARMOR.test(line));
}
