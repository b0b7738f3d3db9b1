import { dirname, resolve } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { BroodError, type Environment, printable } from "../lifecycle/index.js";
import { findProgram } from "./find-program.js";
import { readJsonFile } from "./json-file.js";
import { type Entry, entriesIn } from "./mcp-entries.js";

/**
 * The servers of a file in the `.mcp.json` format or another host's, as ACP takes them, without broodkit's own.
 * An error quotes no variable, header, argument or URL, since any of them may hold a key.
 * What a server asks for and does not get is added to `notes`.
 */
export function readMcpConfig(file: string, env: Environment, notes: string[] = []): McpServer[] {
  const refuseFile = (fault: string): BroodError => refusal(file, fault);
  const { key, entries } = entriesIn(readJsonFile(file, refuseFile), refuseFile);
  return Object.entries(entries).flatMap(([name, entry]) => {
    if (entry.disabled || (name === "brood" && isBroodMcp(entry))) return [];
    const refuse = (fault: string): BroodError => refusal(file, `the server ${JSON.stringify(name)} ${fault}`);
    if (name === "brood") throw refuse("has the name that is reserved for broodkit's own tools; give it another");
    if (entry.unhonoured.length > 0) {
      const keys = entry.unhonoured.join(", ");
      notes.push(printable(`Not honoured in ${file}: ${keys} of the server ${JSON.stringify(name)}.`));
    }
    const reading = { name, key, env, folder: dirname(resolve(file)), refuse };
    return [entry.type === "stdio" ? local(entry, reading) : remote(entry.type, entry, reading)];
  });
}

interface Reading {
  name: string;
  /** What the servers are under, which tells whose file it is. */
  key?: string;
  env: Environment;
  folder: string;
  refuse(fault: string): BroodError;
}

/** A child has these tools already, with a token of its own. */
function isBroodMcp({ command = "", args }: Entry): boolean {
  return /(?:^|[ /\\])brood(?:kit)?(?:@\S+|\.\w+)? mcp(?: |$)/.test([command, ...args].join(" "));
}

function local(entry: Entry, reading: Reading): McpServer {
  const { name, folder, refuse } = reading;
  if (!entry.command) throw refuse('needs a "command", or a "url" with the type http or sse');
  const env = expandEach(entry.env, reading);
  const PATH = env.find((variable) => variable.name === "PATH")?.value ?? reading.env.PATH;
  const program = expand(entry.command, reading);
  const command =
    findProgram(program, { env: { PATH }, cwd: folder }) ??
    findProgram(`./${program}`, { env: {}, cwd: folder }) ??
    findProgram(program, { env: {}, cwd: workspaceOf(folder) });
  if (!command) throw refuse(whyNoProgram(entry.command, folder));
  return { name, command, args: entry.args.map((argument) => expand(argument, reading)), env };
}

function whyNoProgram(command: string, folder: string): string {
  if (/[\s=]/.test(command)) return 'has a "command" that is not a program; its arguments belong in "args"';
  return `needs the program ${JSON.stringify(command)}, which is not executable on the PATH or from ${folder}`;
}

function remote(type: "http" | "sse", entry: Entry, reading: Reading): McpServer {
  const url = expand(entry.url, reading).trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw reading.refuse('needs a "url" with http:// or https://');
  return { type, name: reading.name, url, headers: expandEach(entry.headers, reading) };
}

function expandEach(values: Record<string, string>, reading: Reading): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value: expand(value, reading) }));
}

/** `${NAME}`, `${NAME:-default}`, an editor's `${env:NAME}` or `${input:id}`, and OpenCode's `{env:NAME}` or `{file:path}`. */
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}|(\$?)\{(env|input|file):([^}]+)\}/g;

function expand(text: string, reading: Reading): string {
  const { key, env, refuse } = reading;
  return text.replace(VARIABLE, (whole: string, ...[name, fallback, dollar, kind, id = ""]: (string | undefined)[]) => {
    if (name) return variable(name, fallback, reading);
    if (kind === "env" && (dollar || key === "mcp")) return env[id] ?? "";
    if (key === "mcpServers" || (!dollar && key !== "mcp")) return whole;
    throw refuse(
      `has a value of the kind "${kind}", which only its own host fills in; write \${NAME} and set that variable`,
    );
  });
}

/** As in a shell, the default also stands in for a variable that is empty. */
function variable(name: string, fallback: string | undefined, { env, folder, refuse }: Reading): string {
  const ofEditors = new Map(Object.entries({ workspaceFolder: workspaceOf(folder), userHome: env.HOME }));
  const value = env[name] || (fallback ?? env[name] ?? ofEditors.get(name));
  if (value === undefined) throw refuse(`needs the variable ${name}; set it, or write \${${name}:-default}`);
  return value;
}

/** An editor keeps its file in a hidden folder of the project. */
function workspaceOf(folder: string): string {
  return folder.replace(/\/\.(?:vscode|cursor|zed|gemini|opencode)$/, "");
}

function refusal(file: string, fault: string): BroodError {
  return new BroodError("usage", printable(`Cannot use the MCP servers in ${file}: ${fault}.`));
}
