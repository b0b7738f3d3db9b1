import type { Action } from "../../agents/tool-call.js";
import type { PermissionMode } from "../../config/values.js";
import type { ChildRow } from "../../lifecycle/index.js";
import { optionsOf } from "../feature.js";
import { allows, parseRule, type Rule } from "./rules.js";

/** What a child may do without a person. */
export interface Policy {
  mode: PermissionMode;
  allow: Rule[];
  /** Anything but looking is denied, whatever the mode and the rules say. */
  readOnly: boolean;
  /** How long a person has to answer, in milliseconds, or NEVER. */
  timeout: number;
}

/** What is asked for a new child. What is absent comes from its parent, or else from the settings. */
export interface Wanted {
  mode?: PermissionMode;
  allow?: string[];
  readOnly: boolean;
  timeout?: number;
}

const READS = ["read", "search", "think"];
const STRICTEST_FIRST: PermissionMode[] = ["deny-all", "approve-reads", "approve-all"];

export function judge({ mode, allow, readOnly }: Policy, action: Action, cwd: string): "allow" | "deny" | "ask" {
  const reads = READS.includes(action.kind);
  if (readOnly && !reads && action.kind !== "fetch") return "deny";
  if (mode === "approve-all" || allows(allow, action, cwd)) return "allow";
  if (mode === "deny-all") return "deny";
  return reads ? "allow" : "ask";
}

export function policyOf(child: Pick<ChildRow, "spec">): Policy {
  return optionsOf<{ policy: Policy }>(child).policy;
}

/** Whether the agent must be put in a mode where it asks before it acts. */
export function mustAsk({ mode, readOnly }: Policy): boolean {
  return readOnly || mode !== "approve-all";
}

/** To ask for deny-all is also to drop the rules that would otherwise be taken over. */
export function rootPolicy(wanted: Wanted, usual: Policy): Policy {
  const kept = wanted.mode === "deny-all" ? [] : usual.allow;
  return {
    mode: wanted.mode ?? usual.mode,
    allow: [...kept, ...(wanted.allow ?? []).map(parseRule)],
    readOnly: wanted.readOnly || usual.readOnly,
    timeout: wanted.timeout ?? usual.timeout,
  };
}

/** For a child that works elsewhere: the rules keep to the directory for which they were given. */
export function anchored(policy: Policy, base: string): Policy {
  return { ...policy, allow: policy.allow.map((rule) => ({ base, ...rule })) };
}

/** A child never has more permission than its parent. `refused` hears of each thing that it does not get. */
export function childPolicy(wanted: Wanted, above: Policy, refused: (what: string) => void): Policy {
  const looser = wanted.mode && STRICTEST_FIRST.indexOf(wanted.mode) > STRICTEST_FIRST.indexOf(above.mode);
  if (looser) refused(`--${wanted.mode}`);
  const allow = (wanted.allow ?? []).flatMap((text) => {
    const rule = parseRule(text);
    if (above.mode === "approve-all") return [rule];
    const ofKind = above.allow.filter(({ kind }) => kind === rule.kind);
    const cover = ofKind.find(({ pattern }) => [undefined, rule.pattern].includes(pattern));
    if (!cover) refused(`--allow ${text}`);
    return cover ? [cover.pattern === undefined ? rule : cover] : [];
  });
  const policy = rootPolicy({ ...wanted, mode: looser ? above.mode : wanted.mode, allow: [] }, above);
  return { ...policy, allow: [...policy.allow, ...allow] };
}
