import type { Api, Requests } from "../../../supervisor/api.js";
import { BroodCommand } from "../command.js";
import { type Link, withLink } from "../daemon-link.js";
import { tell } from "../output.js";
import { oneLine } from "../view/text.js";

export const approveCommand = answering("approve", true).option(
  "--always",
  "also allow the like from now on, in the child's whole tree",
);
export const denyCommand = answering("deny", false);

function answering(verb: string, allow: boolean): BroodCommand {
  return new BroodCommand(verb, `${verb} a permission request`)
    .description(`${allow ? "Allow" : "Refuse"} what a child asks for, once. Exits 4 if the request is no longer open.`)
    .argument("<request>", "the request's id, as `brood ps` shows it")
    .examples(`brood ${verb} "$(brood show docs --json | jq -r .waiting.request)"`)
    .action((request: string, { always }: { always?: boolean }) =>
      withLink((link: Link) => link.once((api: Api) => answer(api, { request, allow, always }))),
    );
}

async function answer(api: Api, given: Requests["answer"]): Promise<void> {
  const { asks, always } = await api.answer(given);
  tell(oneLine(`${given.allow ? "Allowed" : "Denied"} ${asks}`));
  if (given.always) tell(oneLine(`From now on, its tree is also allowed to ${always}.`));
}
