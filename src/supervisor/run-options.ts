import { z } from "zod";
import { duration, name, queueName, timeLimit, variables } from "../config/values.js";
import { id, key, option, text } from "../features/feature.js";
import { inbox } from "./call.js";
import { ofAllFeatures } from "./features.js";

const word = z.string().min(1);

/** All that can be said of a new child: what the layers need, and then the options of each feature and gate. */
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
  onWorker: option(z.boolean()),
  share: option(z.boolean(), {
    flag: "--share",
    help: "run it in one process with children like it",
    keep: "inherited",
  }),
  delegate: option(z.boolean(), { flag: "--no-delegate", help: "give it no tools to start children of its own" }),
  worktree: option(z.boolean(), { flag: "--worktree", help: "give it a git worktree and a branch of its own" }),
  base: option(text, { flag: "--base <ref|id>", help: "give it a worktree from that commit, or that child's work" }),
  branch: option(text, { flag: "--branch <name>", help: "give it a worktree, on a new branch of that name" }),
  job: option(name, { flag: "--job <name>", help: "the job that it belongs to, which is safe to run again" }),
  key: option(key, {
    flag: "--key <key>",
    help: "what it is known again by in its job (default: its agent and prompt)",
  }),
  after: option(z.array(key), { keep: "own" }),
  ...ofAllFeatures("options"),
});

/** What is kept among a child's options for its driver. */
export interface DriverOptions {
  /** The ACP agent that carries it out. Null for a function of the program that owns the home. */
  runner: string | null;
  project?: string;
  /** The job that it, or a child above it, is a task of. */
  job?: string;
  instructions?: string;
  share: boolean;
  keepAlive?: number;
  patience: number;
  stallTimeout: number;
  delegate: boolean;
  /** A path, read at each launch: the file may hold secrets. */
  mcpConfig?: string;
}
