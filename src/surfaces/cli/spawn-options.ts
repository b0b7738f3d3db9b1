import { type Command, Option } from "commander";
import type { Requests } from "../../supervisor/requests.js";
import { type DaemonOption, daemonOption } from "./hosting.js";
import { amount, collect, count, type JsonOption, jsonOption } from "./options.js";

type Each = Requests["map"]["each"];

export interface SpawnOptions extends JsonOption, DaemonOption, Omit<Each, "permissions"> {
  background?: boolean;
  approveAll?: boolean;
  approveReads?: boolean;
  denyAll?: boolean;
}

/** The options that `run` and `map` share. */
export function addSpawnOptions(command: Command): Command {
  return command
    .option("-a, --agent <name>", "the agent to run")
    .option("--model <model>", "the model it should use")
    .option("--cwd <folder>", "where it works (default: here)")
    .option("--background", "print its id and return at once")
    .option("--parent <id>", "the child it reports to (default: $BROOD_CHILD_ID)")
    .option("--timeout <duration>", "fail the run after this long: 90, 90s, 5m or 2h")
    .option("--stall-timeout <duration>", "fail the run after this much silence (default: 15m)")
    .addOption(
      new Option("--on-limit <what>", "at a usage limit, fail or wait for the reset").choices(["fail", "wait"]),
    )
    .option("--fork <id>", "start with that child's conversation")
    .option("--worktree", "give it a git worktree and a branch of its own")
    .option("--coordinator", "let it read and delegate, but not edit or run commands")
    .option("--team", "let it lead teammates that share a task list")
    .option("--schema <file>", "a JSON Schema that its result must be valid against")
    .option("--check <command>", "a command that must pass when it is done")
    .option("--fallback <agent[:model]>", "hand the work to this agent if its provider fails", collect)
    .option("--max-cost <usd>", "stop it and its descendants once they have cost more", amount)
    .option("--max-tokens <count>", "the same, in tokens", count)
    .addOption(new Option("--approve-all", "allow whatever it asks for").conflicts(["approveReads", "denyAll"]))
    .addOption(new Option("--approve-reads", "allow reading, and ask about the rest").conflicts("denyAll"))
    .option("--deny-all", "deny whatever it asks for")
    .option("--allow <rule>", 'allow a kind of action, or a pattern: edit, "execute:npm test*"', collect)
    .option("--attach <file>", "give it an image or a file with the prompt", collect)
    .option("--mcp-config <file>", "give it the MCP servers of a .mcp.json file")
    .option("--keep-alive <duration>", "keep its process warm this long for a follow-up")
    .option("--remote <queue>", "run it on a worker of that queue")
    .option("--share", "run it in one process with children like it")
    .option("--no-delegate", "give it no tools to start children of its own")
    .option("--permission-timeout <duration>", "deny a request that nobody has answered after this long")
    .addOption(daemonOption())
    .addOption(jsonOption());
}

/** What those options say of the child. */
export function spawnRequest(options: SpawnOptions): Each {
  const { json, daemon, background, approveAll, approveReads, denyAll, ...given } = options;
  return { ...given, permissions: permissionsOf(options) };
}

function permissionsOf({ approveAll, approveReads, denyAll }: SpawnOptions): Each["permissions"] {
  if (approveAll) return "approve-all";
  if (approveReads) return "approve-reads";
  return denyAll ? "deny-all" : undefined;
}
