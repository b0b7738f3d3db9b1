import type { Command } from "commander";
import type { Api } from "../../../supervisor/api.js";
import { type Link, withLink } from "../daemon-link.js";
import { examples } from "../options.js";
import { print } from "../output.js";

export function addTrust(program: Command): void {
  program
    .command("trust")
    .summary("let this project's settings run commands")
    .description(
      "Let the nearest .brood/config.json set commands, environments and looser permissions, until they change.",
    )
    .addHelpText("after", examples("cat .brood/config.json && brood trust"))
    .action(trust);
}

async function trust(): Promise<void> {
  const { file, grants } = await withLink((link: Link) => link.once((api: Api) => api.trust({})));
  if (grants.length === 0) return print(`${file} sets nothing that needs trust.`);
  await print([`Trusted ${file}, which sets:`, ...grants.map((grant: string) => `  ${grant}`)].join("\n"));
}
