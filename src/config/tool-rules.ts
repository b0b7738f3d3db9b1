import { z } from "zod";

/** One of OpenCode's rules, of which the last that matches counts. */
export interface ToolRule {
  action: string;
  resource: string;
  effect: "allow" | "ask" | "deny";
}

export const flag = z.union([z.boolean(), z.stringbool()], "expected true or false");

const verb = z.enum(["allow", "ask", "deny"]);
const word = z.string().toLowerCase().pipe(verb);
const effect = z.union([word, flag.transform((on) => (on ? "allow" : "deny"))]);

/** What one tool may be used on: a lone effect is for everything. */
const forEverything = effect.transform((all) => ({ "*": all }));
const resources = z.union([forEverything, z.record(z.string(), effect), z.null().transform(() => ({}))]);

const byTool = z.record(z.string(), resources).transform((tools) => Object.entries(tools).flatMap(rulesOfTool));

function rulesOfTool([action, effects]: [string, Record<string, ToolRule["effect"]>]): ToolRule[] {
  return Object.entries(effects).map(([resource, effect]) => ({ action, resource, effect }));
}

const spelledOut = z.object({ action: z.string(), resource: z.string().default("*"), effect });

/** Rules in any of OpenCode's shapes, whichever field they are under. What another shape means would be a guess. */
export const toolRules: z.ZodType<ToolRule[]> = z.union(
  [effect.transform((all) => [{ action: "*", resource: "*", effect: all }]), byTool, z.array(spelledOut)],
  "expected allow, ask or deny for each tool",
);
