import { BroodCommand } from "../command.js";
import { act } from "../daemon-link.js";
import { print } from "../output.js";

export const trustCommand = new BroodCommand("trust", "let this project's settings run commands")
  .description(
    "Let the nearest .brood/config.json set commands, environments and looser permissions, until they change.",
  )
  .examples("cat .brood/config.json && brood trust")
  .action(async () => {
    const { file, grants } = await act("trust", {});
    if (grants.length === 0) return print(`${file} sets nothing that needs trust.`);
    await print([`Trusted ${file}, which sets:`, ...grants.map((grant) => `  ${grant}`)].join("\n"));
  });
