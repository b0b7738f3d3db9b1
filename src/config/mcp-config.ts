import { dirname, resolve } from "node:path";
import type { McpServer } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { BroodError, type Environment, printable } from "../lifecycle/index.js";
import { findProgram } from "./find-program.js";
import { readJsonFile } from "./json-file.js";

/**
 * The servers of a file in the `.mcp.json` format, as ACP takes them, without broodkit's own.
 * An error quotes no variable, header, argument or URL, since any of them may hold a key.
 */
export function readMcpConfig(file: string, env: Environment): McpServer[] {
  return Object.entries(readEntries(file)).flatMap(([name, entry]) => {
    if (entry.disabled || (name === "brood" && isBroodMcp(entry))) return [];
    const refuse = (fault: string): BroodError => refusal(file, `the server ${JSON.stringify(name)} ${fault}`);
    if (name === "brood") throw refuse("has the name that is reserved for broodkit's own tools; give it another");
    const reading = { name, env, folder: dirname(resolve(file)), refuse };
    const type = entry.type ?? (entry.url && !entry.command ? "http" : "stdio");
    return [type === "stdio" ? local(entry, reading) : remote(type === "sse" ? "sse" : "http", entry, reading)];
  });
}

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected a string").transform(String);
const pairs = z.record(z.string().regex(/^[^=:\s]+$/), scalar, "expected an object of names and values").default({});

const entrySchema = z.object({
  type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional(),
  command: z.string().optional(),
  args: z.array(scalar).default([]),
  env: pairs,
  url: z.string().optional(),
  headers: pairs,
  disabled: z.boolean().optional(),
});

const fileSchema = z.object(
  { mcpServers: z.record(z.string().min(1), entrySchema, "expected an object with an entry for each server") },
  'expected an object with the key "mcpServers"',
);

type Entry = z.output<typeof entrySchema>;

interface Reading {
  name: string;
  env: Environment;
  folder: string;
  refuse(fault: string): BroodError;
}

function readEntries(file: string): Record<string, Entry> {
  const value = readJsonFile(file, (fault) => refusal(file, fault));
  const result = fileSchema.safeParse(value);
  if (result.success) return result.data.mcpServers;
  // The path stops short of the keys of `env` and `headers`: a bad one may be a whole "NAME=secret".
  const faults = result.error.issues.map(({ path, message }) => [z.core.toDotPath(path.slice(0, 3)), message]);
  throw refusal(file, faults[0]?.filter(Boolean).join(": ") ?? "");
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
    findProgram(program, { env: { PATH }, cwd: folder }) ?? findProgram(`./${program}`, { env: {}, cwd: folder });
  if (!command) throw refuse(whyNoProgram(entry.command, folder));
  return { name, command, args: entry.args.map((argument) => expand(argument, reading)), env };
}

function whyNoProgram(command: string, folder: string): string {
  if (/[\s=]/.test(command)) return 'has a "command" that is not a program; its arguments belong in "args"';
  return `needs the program ${JSON.stringify(command)}, which is not executable on the PATH or from ${folder}`;
}

function remote(type: "http" | "sse", entry: Entry, reading: Reading): McpServer {
  const url = expand(entry.url ?? "", reading).trim();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw reading.refuse('needs a "url" with http:// or https://');
  return { type, name: reading.name, url, headers: expandEach(entry.headers, reading) };
}

function expandEach(values: Record<string, string>, reading: Reading): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value: expand(value, reading) }));
}

/** As in a shell, the default also stands in for a variable that is empty. */
function expand(text: string, { env, refuse }: Reading): string {
  return text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_: string, name: string, fallback: string | undefined) => {
    const value = env[name] || (fallback ?? env[name]);
    if (value === undefined) throw refuse(`needs the variable ${name}; set it, or write \${${name}:-default}`);
    return value;
  });
}

function refusal(file: string, fault: string): BroodError {
  return new BroodError("usage", printable(`Cannot use the MCP servers in ${file}: ${fault}.`));
}
