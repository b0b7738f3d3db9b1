import { z } from "zod";
import type { Settings } from "../../config/settings.js";
import { allowRule, duration, permissionMode } from "../../config/values.js";
import type { ChildRow } from "../../lifecycle/index.js";
import { defineFeature, id, method, option, optionsOf, perSupervisor } from "../feature.js";
import { grantFor } from "./always-grants.js";
import { OpenRequests } from "./open-requests.js";
import { anchored, childPolicy, mustAsk, type Policy, rootPolicy } from "./policy.js";
import { parseRule } from "./rules.js";

const openRequests = perSupervisor(({ life }) => new OpenRequests(life));

/** Decides what an agent may do: by its child's policy, or else by asking a person. */
export const permissions = defineFeature({
  options: {
    permissions: option(permissionMode, {
      flags: {
        "approve-all": "allow whatever it asks for",
        "approve-reads": "allow reading, and ask about the rest",
        "deny-all": "deny whatever it asks for",
      },
    }),
    allow: option(z.array(allowRule), {
      flag: "--allow <rule>",
      help: 'allow a kind of action, or a pattern: edit, "execute:npm test*"',
    }),
    permissionTimeout: option(duration, {
      flag: "--permission-timeout <duration>",
      help: "deny a request that nobody has answered after this long",
    }),
  },
  hooks: (core) => ({
    plan({ request, agent, parent, cwd, settings, notes, keep }) {
      const { permissions: mode, allow, permissionTimeout: timeout } = request;
      const wanted = { mode, allow, timeout, readOnly: agent.readOnly };
      if (!parent) return keep({ policy: rootPolicy(wanted, usualPolicy(settings)) });
      const above = parent.spec.cwd === cwd ? policyOf(parent) : anchored(policyOf(parent), parent.spec.cwd);
      const refused = (what: string): number =>
        notes.push(`${what} is left out: a child has no more permission than its parent.`);
      keep({ policy: childPolicy(wanted, above, refused) });
    },
    configureSession(context, terms) {
      const policy = terms.readOnly ? madeReadOnly(context.child).policy : policyOf(context.child);
      terms.bounds = policy;
      terms.readOnly = policy.readOnly;
      terms.mustAsk = mustAsk(policy);
      terms.ask = (turn, action) => openRequests(core).ask(context, turn, policy, action);
    },
  }),
  methods: {
    /** What an open request is for, and what "always" would grant. */
    action: method({
      input: z.strictObject({ request: id }),
      access: "tree",
      handle(call, { request }) {
        const action = openRequests(call).actionOf(request);
        return { ...action, always: grantFor(action) };
      },
    }),
    answer: method({
      input: z.strictObject({ request: id, allow: z.boolean(), always: z.boolean().optional() }),
      access: { only: "person", act: "answers a permission request" },
      route: "act",
      handle: (call, { request, allow, always }) => openRequests(call).answer(request, allow, always),
    }),
  },
});

/** The change to a child's options that lets it only look. */
export function madeReadOnly(child: Pick<ChildRow, "spec">): { policy: Policy } {
  return { policy: { ...policyOf(child), readOnly: true } };
}

function policyOf(child: Pick<ChildRow, "spec">): Policy {
  return optionsOf<{ policy: Policy }>(child).policy;
}

function usualPolicy({ permissions: mode, allow, permissionTimeout }: Settings): Policy {
  return { mode, allow: allow.map(parseRule), readOnly: false, timeout: permissionTimeout };
}
