import { z } from "zod";

/** One of OpenCode's rules, of which the last that matches counts. */
export interface ToolRule {
  action: string;
  resource: string;
  effect: "allow" | "ask" | "deny";
}

export const flag = z.union([z.boolean(), z.stringbool()], "expected true or false");

const word = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["allow", "ask", "deny"]));
const effect = z.union([word, flag.transform((on) => (on ? "allow" : "deny"))]);
const names = z.array(z.string());

/** What one tool may be used on: a lone effect is for everything, and a list allows only what is in it. */
const resources = z.union([
  effect.transform((all) => ({ "*": all })),
  z.record(z.string(), effect),
  names.transform(allowOnly),
  z.null().transform(() => ({})),
]);

const byTool = z
  .record(z.string(), resources)
  .transform((tools) =>
    Object.entries(tools).flatMap(([action, effects]) =>
      Object.entries<ToolRule["effect"]>(effects).map(([resource, effect]) => ({ action, resource, effect })),
    ),
  );

/** As in Claude Code's settings, where a denial outranks the rest. */
const byEffect = z
  .custom((value) => Object.keys(Object(value)).every((key) => /^(?:allow|ask|deny)$/.test(key)))
  .pipe(z.object({ allow: names.optional(), ask: names.optional(), deny: names.optional() }))
  .transform((lists) =>
    (["allow", "ask", "deny"] as const).flatMap((effect) =>
      (lists[effect] ?? []).map((tool) => {
        const [, action = tool, resource = "*"] = /^(.+?)\((.*)\)$/.exec(tool) ?? [];
        return { action, resource, effect };
      }),
    ),
  );

const spelledOut = z.object({ action: z.string(), resource: z.string().default("*"), effect });

/** Rules in any of the shapes that people write them in, whichever field they are under. */
export const toolRules: z.ZodType<ToolRule[]> = z.union(
  [
    effect.transform((all) => [{ action: "*", resource: "*", effect: all }]),
    byEffect,
    byTool,
    z.array(z.union([spelledOut, byTool])).transform((rules) => rules.flat()),
    names.transform((allowed) => byTool.parse(allowOnly(allowed))),
  ],
  "expected allow, ask or deny for each tool",
);

function allowOnly(allowed: string[]): Record<string, ToolRule["effect"]> {
  return Object.fromEntries([["*", "deny"], ...allowed.map((name) => [name, "allow"])]);
}
