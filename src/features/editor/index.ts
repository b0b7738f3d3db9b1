import type { McpServer } from "@agentclientprotocol/sdk";
import type { Attendant } from "../../agents/acp/editor-session.js";
import type { Chosen } from "../../agents/acp/session-options.js";
import { BroodError } from "../../lifecycle/failures/errors.js";
import type { Lifecycle } from "../../lifecycle/lifecycle.js";
import { spawn } from "../../lifecycle/prompting.js";
import type { ChildRow } from "../../lifecycle/store.js";
import { bringEnvironment } from "../../lifecycle/waiting.js";
import type { Attended } from "../../supervisor/api.js";
import type { Call } from "../../supervisor/caller.js";
import { draft } from "../../supervisor/methods/send.js";
import type { Parsed } from "../../supervisor/requests.js";
import { type Options, optionsOf } from "../../supervisor/run-options.js";
import { insist } from "../limits/known-limits.js";

const KEEP_ALIVE = 30 * 60_000;

/** Of two editors, the later one's MCP servers count. When it leaves, the child's process is no longer kept warm. */
export function attend(call: Call, request: Parsed["attend"]): Attended {
  const { life, editors, pool, caller } = call;
  const { id, notes } = request.id === undefined ? open(call, request.agent) : { id: request.id, notes: [] };
  const child = attendedChild(life, id);
  const editor = { mcpServers: request.mcpServers as McpServer[] };
  editors.set(id, editor);
  caller.onLeave(() => {
    if (editors.get(id) !== editor) return;
    editors.delete(id);
    pool.forget(id);
  });
  bringEnvironment(life, child.root, caller.actor());
  return { id, notes, ...chosenFor(child) };
}

export function keepChoice(life: Lifecycle, id: string, { model, choices }: Chosen): void {
  const child = attendedChild(life, id);
  const options: Options = { ...optionsOf(child), choices: { ...optionsOf(child).choices, ...choices } };
  life.store.updateChild(id, { spec: { ...child.spec, model: model ?? child.spec.model, options } });
}

export function attendantOf(life: Lifecycle, id: string): Attendant {
  return { chosen: () => chosenFor(life.child(id)), keep: (chosen) => keepChoice(life, id, chosen) };
}

function open(call: Call, agent: string | undefined): Pick<Attended, "id" | "notes"> {
  const request = {
    agent,
    prompt: "",
    description: "A conversation in an editor",
    keepAlive: KEEP_ALIVE,
    share: false,
  };
  const { child, prompt, by, notes } = draft(call, request);
  const { run } = spawn(call.life, { ...child, spec: { ...child.spec, attended: true, inPerson: true } }, prompt, by);
  // This run sends no prompt, and a person who has met a limit needs it to pick another model.
  insist(run);
  call.caller.holdInForeground(run);
  return { id: run.child.id, notes };
}

function attendedChild(life: Lifecycle, id: string): ChildRow {
  const child = life.child(id);
  if (child.spec.attended) return child;
  throw new BroodError("refused", `${id} was not started from an editor. Follow it up with \`brood send ${id}\`.`);
}

function chosenFor(child: ChildRow): Chosen {
  return { model: child.spec.model, choices: optionsOf(child).choices };
}
