import type { McpServer } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { Chosen } from "../../agents/acp/session-options.js";
import { BroodError, bringEnvironment, type ChildRow, type Lifecycle, spawn } from "../../lifecycle/index.js";
import { type Call, type Core, defineFeature, id, method, optionsOf, perSupervisor } from "../feature.js";
import { ignoreKnownLimits } from "../limits/index.js";

const NEW_CHILD = { description: "A conversation in an editor", keepAlive: 30 * 60_000, share: false, inPerson: true };

/** By child, for as long as they are connected. Their servers hold secrets, and are never stored. */
const editorsOf = perSupervisor(() => new Map<string, { mcpServers: McpServer[] }>());

/** An editor that is attached to a child: it brings MCP servers, and a person chooses the model and mode in it. */
export const editor = defineFeature({
  hooks: (core) => ({
    configureSession({ child: { id, spec } }, terms) {
      if (!spec.attended) return;
      const { life } = core;
      const { keepFor } = terms;
      terms.mcpServers = editorsOf(core).get(id)?.mcpServers ?? [];
      terms.keepFor = () => (editorsOf(core).has(id) ? keepFor() : 0);
      terms.attendant = { chosen: () => chosenFor(life.child(id)), keep: (chosen) => keepChoice(life, id, chosen) };
    },
  }),
  methods: {
    /** Makes this caller a child's editor until it leaves. Without an `id`, a new child's, which only opens its agent. */
    attend: method({
      input: z.strictObject({
        id: id.optional(),
        agent: z.string().min(1).optional(),
        mcpServers: z.array(z.looseObject({ name: z.string() })),
      }),
      access: { only: "person", act: "attends a child" },
      async handle(call, { id, agent, mcpServers }) {
        const attach = (child: string): Chosen & { id: string } => attachTo(call, child, mcpServers as McpServer[]);
        if (id !== undefined) return { ...attach(id), notes: [] };
        const { child, prompt, by, notes } = (await call.prepareSpawn({ ...NEW_CHILD, prompt: "", agent }))();
        const { run } = spawn(call.life, { ...child, spec: { ...child.spec, attended: true } }, prompt, by);
        // This run sends no prompt, and a person who has met a limit needs it to pick another model.
        ignoreKnownLimits(run);
        call.caller.holdInForeground(run);
        return { ...attach(run.child.id), notes };
      },
    }),
    /** Keeps a person's choice among what an attended child's agent offers, for its next turn and all later ones. */
    choose: method({
      input: z.strictObject({
        id,
        model: z.string().min(1).optional(),
        choices: z.record(z.string(), z.union([z.string(), z.boolean()])).optional(),
      }),
      access: { only: "person", act: "chooses a model or a mode" },
      handle: ({ life }, { id, ...chosen }) => keepChoice(life, id, chosen),
    }),
  },
});

/** Of two editors, the later one's MCP servers count. When it leaves, the child's process is no longer kept warm. */
function attachTo(call: Call & Core, id: string, mcpServers: McpServer[]): Chosen & { id: string } {
  const child = attendedChild(call.life, id);
  const editors = editorsOf(call);
  const attached = { mcpServers };
  editors.set(id, attached);
  call.caller.onLeave(() => {
    if (editors.get(id) !== attached) return;
    editors.delete(id);
    call.pool.forget(id);
  });
  bringEnvironment(call.life, child.root, call.actor());
  return { id, ...chosenFor(child) };
}

function keepChoice(life: Lifecycle, id: string, { model, choices }: Chosen): void {
  const child = attendedChild(life, id);
  const options = { ...child.spec.options, choices: { ...chosenFor(child).choices, ...choices } };
  life.store.updateChild(id, { spec: { ...child.spec, model: model ?? child.spec.model, options } });
  life.changes.announce("tree");
}

function attendedChild(life: Lifecycle, id: string): ChildRow {
  const child = life.child(id);
  if (child.spec.attended) return child;
  throw new BroodError("refused", `${id} was not started from an editor. Follow it up with \`brood send ${id}\`.`);
}

function chosenFor(child: ChildRow): Chosen {
  return { model: child.spec.model, choices: optionsOf<Chosen>(child).choices };
}
