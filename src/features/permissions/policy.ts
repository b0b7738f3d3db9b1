import { type Action, READING, type Restraints } from "../../agents/tool-call.js";
import type { ToolLimit } from "../../config/tool-limits.js";
import { isLooser, type PermissionMode } from "../../config/values.js";
import type { ChildRow } from "../../lifecycle/index.js";
import { optionsOf } from "../feature.js";
import { deniesAll, deniesSome, forbids } from "./limits.js";
import { holdsSecrets, mayRead, type Surroundings } from "./reads.js";
import { allows, parseRule, type Rule } from "./rules.js";

/** What a child may do without a person. */
export interface Policy {
  mode: PermissionMode;
  allow: Rule[];
  /** Anything but looking is denied, whatever the mode and the rules say. */
  readOnly: boolean;
  /** What its definition and those of its ancestors forbid, whatever the mode and the rules say. */
  limits?: ToolLimit[][];
  /** How long a person has to answer, in milliseconds, or NEVER. */
  timeout: number;
}

/** What is asked for a new child. What is absent comes from its parent, or else from the settings. */
interface Wanted {
  mode?: PermissionMode;
  allow?: string[];
  readOnly: boolean;
  limits?: ToolLimit[];
  timeout?: number;
}

const LOOKING = [...READING, "think", "fetch"];

/** A denial comes with its reason. */
export function judge(policy: Policy, action: Action, around: Surroundings): "allow" | "ask" | { denied: string } {
  const { mode, allow, readOnly, limits = [] } = policy;
  if (readOnly && !LOOKING.includes(action.kind)) return { denied: "read-only" };
  if (limits.some((each) => forbids(each, action, around))) return { denied: "a definition forbids it" };
  if (mode === "approve-all" || covers(allow, action, around, mode === "approve-reads")) return "allow";
  if (mode === "deny-all") return { denied: mode };
  return action.kind === "think" ? "allow" : "ask";
}

/** Whether rules or grants allow an action. With `inProject`, a read needs none for what lies in the project. */
export function covers(rules: Rule[], action: Action, around: Surroundings, inProject = false): boolean {
  return READING.includes(action.kind) ? mayRead(rules, action, around, inProject) : allows(rules, action, around.cwd);
}

export function restraintsOf({ mode, limits = [] }: Policy, around: Surroundings): Restraints {
  const denied = (["edit", "execute", "fetch"] as const).filter((kind) => limits.some((each) => deniesAll(each, kind)));
  const limitsReads = limits.some((each) => deniesSome(each, "read") || deniesSome(each, "search"));
  return { denied, asksToRead: limitsReads || (mode !== "approve-all" && holdsSecrets(around)) };
}

export function policyOf(child: Pick<ChildRow, "spec">): Policy {
  return optionsOf<{ policy: Policy }>(child).policy;
}

/** Whether the agent must be put in a mode where it asks before it acts. */
export function mustAsk({ mode, readOnly, limits = [] }: Policy): boolean {
  return readOnly || limits.length > 0 || mode !== "approve-all";
}

/** To ask for deny-all is also to drop the rules that would otherwise be taken over. */
export function rootPolicy(wanted: Wanted, usual: Policy): Policy {
  const kept = wanted.mode === "deny-all" ? [] : usual.allow;
  const limits = [...(usual.limits ?? []), ...(wanted.limits ? [wanted.limits] : [])];
  return {
    ...(limits.length > 0 && { limits }),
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
  const looser = wanted.mode && isLooser(wanted.mode, above.mode);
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
