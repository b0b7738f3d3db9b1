import type { Command } from "commander";
import type { Api } from "../../supervisor/api.js";
import { type Link, withLink } from "../link.js";
import { examples } from "../options.js";

export function addApproveAndDeny(program: Command): void {
  addAnswer(program, "approve", true).option("--always", "also allow the like from now on, in the child's whole tree");
  addAnswer(program, "deny", false);
}

function addAnswer(program: Command, verb: string, allow: boolean): Command {
  return program
    .command(verb)
    .summary(`${verb} a permission request`)
    .description(`${allow ? "Allow" : "Refuse"} what a child asks for, once. Exits 4 if the request is no longer open.`)
    .argument("<request>", "the request's id, as `brood ps` shows it")
    .addHelpText("after", examples(`brood ${verb} "$(brood show docs --json | jq -r .waiting.request)"`))
    .action((request: string, { always }: { always?: boolean }) =>
      withLink((link: Link) => link.once((api: Api) => api.answer({ request, allow, always }))),
    );
}
