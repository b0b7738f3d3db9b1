import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { broodCommand, type Cli } from "../../../support/cli.js";

export interface Server {
  client: Client;
  pid: number;
  call(tool: string, args?: Record<string, unknown>): Promise<{ text: string; isError: boolean }>;
  /** Starts a child in the background. */
  start(name: string): Promise<void>;
}

interface Options {
  host?: string;
  env?: Record<string, string>;
  /** A command that runs the rest of its arguments. */
  through?: string[];
}

/** A shell that stays between its parent and the command. */
export const shell = ["/bin/sh", "-c", '"$@"; exit $?', "sh"];

/** A program that is no wrapper, and so is the host of the command that it runs. */
export const anotherHost = [
  process.execPath,
  "-e",
  'process.exitCode = child_process.spawnSync(process.argv[1], process.argv.slice(2), { stdio: "inherit" }).status',
];

/** Starts `brood mcp` with the official client. The test's process is its host. */
export async function serve(cli: Cli, { host = "test", env, through = [] }: Options = {}): Promise<Server> {
  const [command = "", ...args] = [...through, ...broodCommand, "mcp"];
  const transport = new StdioClientTransport({
    command,
    args,
    cwd: cli.folder,
    env: { ...cli.env, ...env },
    stderr: "ignore",
  });
  const client = new Client({ name: host, version: "1" });
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call: Server["call"] = async (name, input = {}) => {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    return { text: content.map((part) => (part.type === "text" ? part.text : "")).join(""), isError };
  };
  return {
    client,
    pid: transport.pid as number,
    call,
    async start(name) {
      const { text, isError } = await call("spawn_agent", { name, prompt: `task of ${name}`, run_in_background: true });
      if (isError) throw new Error(text);
    },
  };
}

export function countReports(text: string): number {
  return text.split("<brood-report ").length - 1;
}
