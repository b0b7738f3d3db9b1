import type { PermissionMode } from "../config/values.js";

/** What an agent asks to do. */
export interface Action {
  /** An ACP tool kind. */
  kind: string;
  /** What a person is shown: the command, the paths or the title. */
  subject: string;
}

export interface Policy {
  mode: PermissionMode;
  /** How long a person has to answer, in milliseconds. */
  timeout: number;
}

const READS = ["read", "search", "think"];
const STRICTEST_FIRST: PermissionMode[] = ["deny-all", "approve-reads", "approve-all"];

export function judge({ mode }: Policy, { kind }: Action): "allow" | "deny" | "ask" {
  if (mode === "approve-all") return "allow";
  if (mode === "deny-all") return "deny";
  return READS.includes(kind) ? "allow" : "ask";
}

export function stricter(one: PermissionMode, other: PermissionMode): PermissionMode {
  return STRICTEST_FIRST.indexOf(one) <= STRICTEST_FIRST.indexOf(other) ? one : other;
}
