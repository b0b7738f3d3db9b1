import { type Command, Option } from "commander";
import type { Api } from "../../supervisor/api.js";
import type { Requests } from "../../supervisor/requests.js";
import { accompany } from "../accompany.js";
import { amount, collect, examples, fileOption, type JsonOption, jsonOption } from "../options.js";
import { readPrompt } from "../prompt.js";

type Spawn = Requests["spawn"];

interface Options extends JsonOption, Omit<Spawn, "prompt" | "permissions"> {
  file?: string;
  approveAll?: boolean;
  approveReads?: boolean;
  denyAll?: boolean;
}

export function addRun(program: Command): void {
  program
    .command("run")
    .summary("start a child and follow it to its report")
    .description(
      "Start a child and show its work until its report. Ctrl-C cancels it; Ctrl-B moves it to the background.",
    )
    .argument("[prompt]", "what to do; read from stdin if left out")
    .addOption(fileOption())
    .option("-a, --agent <name>", "the agent to run")
    .option("--model <model>", "the model it should use")
    .option("--cwd <folder>", "where it works (default: here)")
    .option("--name <name>", "a name to use in place of its id")
    .option("--background", "print its id and return at once")
    .option("--parent <id>", "the child it reports to (default: $BROOD_CHILD_ID)")
    .option("--timeout <duration>", "fail the run after this long: 90, 90s, 5m or 2h")
    .option("--stall-timeout <duration>", "fail the run after this much silence (default: 15m)")
    .addOption(
      new Option("--on-limit <what>", "at a usage limit, fail or wait for the reset").choices(["fail", "wait"]),
    )
    .option("--fork <id>", "start with that child's conversation")
    .option("--coordinator", "let it read and delegate, but not edit or run commands")
    .option("--team", "let it lead teammates that share a task list")
    .option("--schema <file>", "a JSON Schema that its result must be valid against")
    .option("--check <command>", "a command that must pass when it is done")
    .option("--fallback <agent[:model]>", "hand the work to this agent if its provider fails", collect)
    .option("--max-cost <usd>", "stop it and its descendants once they have cost more", amount)
    .option("--max-tokens <count>", "the same, in tokens", amount)
    .addOption(new Option("--approve-all", "allow whatever it asks for").conflicts(["approveReads", "denyAll"]))
    .addOption(new Option("--approve-reads", "allow reading, and ask about the rest").conflicts("denyAll"))
    .option("--deny-all", "deny whatever it asks for")
    .option("--allow <rule>", 'allow a kind of action, or a pattern: edit, "execute:npm test*"', collect)
    .option("--attach <file>", "give it an image or a file with the prompt", collect)
    .option("--mcp-config <file>", "give it the MCP servers of a .mcp.json file")
    .option("--no-delegate", "give it no tools to start children of its own")
    .option("--permission-timeout <duration>", "deny a request that nobody has answered after this long")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        'brood run -a opencode "Fix the failing test"',
        'git diff | brood run "Review this change" -f -',
        'brood run --background --name docs "Update the README"',
      ),
    )
    .action(run);
}

async function run(argument: string | undefined, options: Options): Promise<void> {
  const { file, json, approveAll, approveReads, denyAll, ...given } = options;
  const prompt = await readPrompt(argument, file);
  const request: Spawn = { ...given, prompt, permissions: permissionsOf(options) };
  await accompany((api: Api) => api.spawn(request), options);
}

function permissionsOf({ approveAll, approveReads, denyAll }: Options): Spawn["permissions"] {
  if (approveAll) return "approve-all";
  if (approveReads) return "approve-reads";
  return denyAll ? "deny-all" : undefined;
}
