import { z } from "zod";
import type { Settings } from "../../config/settings.js";
import type { ToolLimit } from "../../config/tool-limits.js";
import { allowRule, permissionMode, permissionTimeout } from "../../config/values.js";
import type { ChildRow, Environment } from "../../lifecycle/index.js";
import { type ChosenAgent, defineFeature, id, method, option } from "../feature.js";
import { openRequests } from "../requests/index.js";
import { describeGrant, GRANTS, grantsOf, revoke } from "./always-grants.js";
import { askPermission, waitingActions } from "./ask.js";
import { approveCommands } from "./commands.js";
import { deniesAll } from "./limits.js";
import { anchored, childPolicy, mustAsk, type Policy, policyOf, restraintsOf, rootPolicy } from "./policy.js";
import { surroundingsOf } from "./reads.js";
import { parseRule, withRealFolder } from "./rules.js";

export { hasUnapprovedCommands, planCommand, requireCommand } from "./commands.js";
export { deniesSome } from "./limits.js";

/** Decides what an agent may do: by its child's policy, or else by asking a person. */
export const permissions = defineFeature({
  options: {
    permissions: option(permissionMode, {
      flags: {
        "approve-all": "allow whatever it asks for",
        "approve-reads": "allow reading in the project, and ask about the rest",
        "deny-all": "deny whatever it asks for",
      },
    }),
    readOnly: option(z.boolean(), { flag: "--read-only", help: "let it look, but not edit or run commands" }),
    allow: option(z.array(allowRule), {
      flag: "--allow <rule>",
      help: 'allow a kind of action, or a pattern: edit, "execute:npm test*"',
    }),
    permissionTimeout: option(permissionTimeout, {
      flag: "--permission-timeout <duration>",
      help: 'deny a request that nobody has answered after this long, or "never"',
    }),
  },
  migrations: { 3: GRANTS.definition },
  hooks: (core) => ({
    plan({ request, agent, parent, cwd, env, settings, notes, keep }) {
      const { permissions: mode, permissionTimeout: timeout } = request;
      const allow = request.allow?.map((rule) => withRealFolder(rule, env));
      const wanted = {
        mode,
        allow,
        timeout,
        limits: agent.limits,
        readOnly: agent.readOnly || request.readOnly === true,
      };
      if (!parent) return keep({ policy: rootPolicy(wanted, usualPolicy(settings, env)) });
      const above = parent.spec.cwd === cwd ? policyOf(parent) : anchored(policyOf(parent), parent.spec.cwd);
      const refused = (what: string): number =>
        notes.push(`${what} is left out: a child has no more permission than its parent.`);
      keep({ policy: childPolicy(wanted, above, refused) });
    },
    beforeSlot: (run) => approveCommands(core, run),
    configureSession(context, terms) {
      const own = policyOf(context.child);
      const policy = terms.readOnly ? { ...own, readOnly: true } : own;
      terms.bounds = policy;
      terms.readOnly = policy.readOnly;
      terms.mustAsk = mustAsk(policy);
      terms.restraints = restraintsOf(policy, surroundingsOf(core, context.child.spec.cwd, context.env));
      if (policy.limits?.some((limits) => deniesAll(limits, "delegate"))) terms.tools.delete("delegation");
      terms.ask = (turn, action) => askPermission(core, context, turn, policy, action);
    },
    describe({ root }) {
      const granted = grantsOf(core, root).map(describeGrant);
      return granted.length > 0 ? { granted } : undefined;
    },
  }),
  methods: {
    /** An open request as its agent described it, for an editor. Nothing, for a question. */
    action: method({
      input: z.strictObject({ request: id }),
      access: "tree",
      handle: (call, { request }) => waitingActions(call).get(openRequests(call).find(request).request.id)?.action,
    }),
    /** Withdraws what "always" has granted in that child's tree, and says what that was. */
    revoke: method({
      input: z.strictObject({ id }),
      access: { only: "person", act: "revokes a grant" },
      route: "act",
      handle: (call, request) => revoke(call, call.find(request.id).root),
    }),
  },
});

/** The change to a child's options that holds it to the definition of an agent that takes over, if that has limits. */
export function narrowedTo({ readOnly, limits }: ChosenAgent, child: Pick<ChildRow, "spec">): { policy?: Policy } {
  return readOnly || limits ? { policy: rootPolicy({ readOnly, limits }, policyOf(child)) } : {};
}

export function limitsOfChild(child: Pick<ChildRow, "spec">): ToolLimit[][] {
  return policyOf(child).limits ?? [];
}

function usualPolicy({ permissions: mode, allow, permissionTimeout: timeout }: Settings, env: Environment): Policy {
  return { mode, allow: allow.map((rule) => parseRule(withRealFolder(rule, env))), readOnly: false, timeout };
}
