import { z } from "zod";
import { KNOWN_AGENTS } from "./known-agents.js";
import * as values from "./values.js";

const text = z.string().min(1);
/** The system refuses to start a process with a NUL in an argument or a variable. */
const argument = z.string().refine((value) => !value.includes("\0"), "must not hold a NUL character");
const paths = z.array(argument.min(1), 'expected a list of paths, such as ["~/.npm"]');

const agentSchema = z.strictObject({
  command: z
    .array(argument, 'expected a list of the program and its arguments, such as ["node", "agent.mjs"]')
    .refine(([program]) => Boolean(program), "expected a program as its first item")
    .optional(),
  dialect: z.enum(["generic", ...KNOWN_AGENTS.map(({ name }) => name)]).optional(),
  env: z.record(z.string().regex(/^[^=\0]+$/, 'expected each key to be a name without "="'), argument).optional(),
  model: text.optional(),
});

const variableName = z.string().regex(/^[^=*\s\0]+$/, "expected the name of one variable, such as NPM_TOKEN");
const variableNames = z.array(variableName, 'expected a list of names, such as ["NPM_TOKEN"]');
const sandboxSchema = z.strictObject({ enabled: z.boolean(), write: paths, hide: paths, env: variableNames });

const { pathPatterns } = values;
const guardSchema = z.strictObject({
  tests: pathPatterns,
  protect: pathPatterns,
  allow: pathPatterns,
  maxFileSize: values.size,
});

const forgeSchema = z.strictObject({
  type: z.enum(["github", "gitea"]),
  url: z
    .url({ protocol: /^https?$/, error: "expected the forge's address, such as https://git.example.com" })
    .refine(
      (url) => !/^[^/]*\/\/[^/]*@/.test(url),
      "must not hold a user or a password, since the token is given in a variable",
    ),
});

const count = z.int().min(1);
const limitsSchema = z.strictObject({ concurrency: count, depth: z.int().min(0), children: count, turns: count });

/** One layer of settings: a file, or what a program gave. */
export const layerSchema = z.strictObject({
  $schema: z.string().optional(),
  defaultAgent: text.optional(),
  agents: z.record(text, agentSchema).optional(),
  permissions: values.permissionMode.optional(),
  allow: z.array(values.allowRule).optional(),
  permissionTimeout: values.permissionTimeout.optional(),
  patience: values.duration.optional(),
  stallTimeout: values.timeLimit.optional(),
  onLimit: values.onLimit.optional(),
  fallback: z.union([values.fallbackTarget.transform((target) => [target]), z.array(values.fallbackTarget)]).optional(),
  share: z.boolean().optional(),
  remoteQueue: values.queueName.optional(),
  promoteAfter: values.duration.optional(),
  worktree: z.strictObject({ setup: text.optional() }).optional(),
  notify: argument.min(1).optional(),
  merge: z.strictObject({ check: text.optional() }).optional(),
  guard: guardSchema.partial().optional(),
  forge: forgeSchema.optional(),
  /** The supervisor knows which options there are, and checks these when they are used. */
  work: z.record(z.string(), z.unknown()).optional(),
  sandbox: sandboxSchema.partial().optional(),
  limits: limitsSchema.partial().optional(),
});

export type Layer = z.output<typeof layerSchema>;
export type SettingsInput = z.input<typeof layerSchema>;
export type AgentSettings = z.output<typeof agentSchema>;

export const DEFAULT_PERMISSIONS = "approve-reads";
