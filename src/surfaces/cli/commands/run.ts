import { BroodCommand } from "../command.js";
import { fileOption, readPrompt } from "../prompt.js";
import { runAndWait } from "../run-and-wait.js";
import { type SpawnOptions, spawnOptions, spawnRequest } from "../spawn-options.js";

type Options = SpawnOptions & { file?: string; name?: string };

export const runCommand = new BroodCommand("run", "start a child and follow it to its report")
  .description(
    "Start a child and show its work until its report. Ctrl-C cancels it; Ctrl-B moves it to the background.",
  )
  .argument("[prompt]", "what to do; read from stdin if left out")
  .addOption(fileOption())
  .option("--name <name>", "a name to use in place of its id")
  .addOptions(spawnOptions())
  .json()
  .examples(
    'brood run -a opencode "Fix the failing test"',
    'git diff | brood run "Review this change" -f -',
    'brood run --background --name docs "Update the README"',
  )
  .action(async (argument: string | undefined, { file, name, ...options }: Options) => {
    const prompt = await readPrompt(argument, file);
    const request = { ...spawnRequest(options), prompt, name, background: options.background };
    await runAndWait((api) => api.spawn(request), options);
  });
