import { z } from "zod";
import { duration, name, queueName, timeLimit, variables } from "../config/values.js";
import { id, option, text } from "../features/feature.js";
import { inbox } from "./call.js";
import { ofAllFeatures } from "./features.js";

const word = z.string().min(1);

/** All that can be said of a new child: what the lifecycle and the drivers need, and then each feature's options. */
export const spawnInput = z.strictObject({
  prompt: text,
  name: option(name),
  description: option(z.string()),
  inPerson: option(z.boolean()),
  fromTool: option(z.boolean()),
  inbox,
  env: option(variables),
  agent: option(word, { flag: "-a, --agent <name>", help: "the agent to run" }),
  model: option(word, { flag: "--model <model>", help: "the model it should use" }),
  cwd: option(word, { flag: "--cwd <folder>", help: "where it works (default: here)" }),
  background: option(z.boolean(), { flag: "--background", help: "print its id and return at once" }),
  parent: option(id, { flag: "--parent <id>", help: "the child it reports to (default: $BROOD_CHILD_ID)" }),
  timeout: option(timeLimit, { flag: "--timeout <duration>", help: "fail the run after this long: 90, 90s, 5m or 2h" }),
  stallTimeout: option(timeLimit, {
    flag: "--stall-timeout <duration>",
    help: "fail the run after this much silence (default: 15m)",
    keep: "inherited",
  }),
  attach: option(z.array(word), { flag: "--attach <file>", help: "give it an image or a file with the prompt" }),
  mcpConfig: option(word, { flag: "--mcp-config <file>", help: "give it the MCP servers of a .mcp.json file" }),
  keepAlive: option(duration, {
    flag: "--keep-alive <duration>",
    help: "keep its process warm this long for a follow-up",
    keep: "own",
  }),
  remote: option(queueName, { flag: "--remote <queue>", help: "run it on a worker of that queue" }),
  /** The same as `worktree` or `remote`, under the name that models know. */
  isolation: option(z.enum(["worktree", "remote"])),
  share: option(z.boolean(), {
    flag: "--share",
    help: "run it in one process with children like it",
    keep: "inherited",
  }),
  delegate: option(z.boolean(), { flag: "--no-delegate", help: "give it no tools to start children of its own" }),
  ...ofAllFeatures("options"),
});

/** What is kept among a child's options for its driver. */
export interface DriverOptions {
  /** The ACP agent that carries it out. Null for a function of the program that owns the home. */
  runner: string | null;
  project?: string;
  instructions?: string;
  share: boolean;
  keepAlive?: number;
  patience: number;
  stallTimeout: number;
  delegate: boolean;
  /** A path, read at each launch: the file may hold secrets. */
  mcpConfig?: string;
}
