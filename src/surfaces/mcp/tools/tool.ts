import { z } from "zod";
import { validate } from "../../../config/validate.js";
import type { Api, Taken } from "../../../supervisor/api.js";
import type { ToolUser } from "../../../supervisor/open-session.js";

/** A JSON Schema that is a Standard Schema too, so that it serves model APIs and libraries alike. */
export interface InputSchema extends Record<string, unknown> {
  type: "object";
  readonly "~standard": {
    version: 1;
    vendor: string;
    validate(value: unknown): { value: Record<string, unknown> };
    jsonSchema: Record<"input" | "output", () => Record<string, unknown>>;
  };
}

export interface Tool {
  description: string;
  inputSchema: InputSchema;
  /** Resolves with text for the model. A refusal is a BroodError that tells the model what to do instead. */
  execute(args: unknown, options?: { signal?: AbortSignal; abortSignal?: AbortSignal }): Promise<string>;
}

export interface ToolOptions {
  agents: { name: string; description?: string; installed?: boolean; untried?: boolean }[];
  /** How long a call may block, in milliseconds. */
  promoteAfter: number;
  /** The child whose tools these are. */
  self?: ToolUser;
  /** Otherwise, the inbox that their children report to. */
  inbox?: string;
  /** The agent's turns are not ours, so unread reports and open requests ride on every result. */
  outside?: { told: ReadonlySet<string> };
}

/** One call of a tool. */
export interface ToolCall extends ToolOptions {
  api: Api;
  signal: AbortSignal | undefined;
  /** Unwraps what was taken from the inbox. It is acknowledged once the call's result is complete. */
  keep<Value>(taken: Taken<Value>): Value;
}

export interface Definition<Shape extends z.ZodRawShape = z.ZodRawShape> {
  describe(options: ToolOptions): string;
  input: Shape;
  run(args: z.output<z.ZodObject<Shape>>, call: ToolCall): Promise<string>;
}

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Definition<Shape> {
  return definition;
}

/** Models write null, or an empty string, for an argument that they mean to leave out. */
export function argumentsOf(name: string, { input }: Definition, args: unknown): Record<string, unknown> {
  const isObject = typeof args === "object" && args !== null && !Array.isArray(args);
  const isLeftOut = (key: string, value: unknown): boolean =>
    (value === null || value === "") && input[key] instanceof z.ZodOptional;
  const given = isObject ? Object.fromEntries(Object.entries(args).filter((entry) => !isLeftOut(...entry))) : args;
  return validate(z.strictObject(input), given ?? {}, name);
}

/** It lets everything through: `execute` validates, with errors written for a model. */
export function inputSchemaOf({ input }: Definition): InputSchema {
  const { $schema: _, ...json } = z.toJSONSchema(z.strictObject(input), { io: "input" });
  return standardSchema(json);
}

export function standardSchema(json: object): InputSchema {
  const copy = (): Record<string, unknown> => structuredClone({ ...json });
  const standard: InputSchema["~standard"] = {
    version: 1,
    vendor: "broodkit",
    validate: (value) => ({ value: value as Record<string, unknown> }),
    jsonSchema: { input: copy, output: copy },
  };
  return Object.defineProperty(copy(), "~standard", { value: standard }) as InputSchema;
}

/** How the model gets a report that it has not waited for. */
export function howReportArrives({ outside }: ToolOptions): string {
  return outside
    ? "It comes with the result of your next call of any of these tools; when you have nothing else to do, call wait_agents."
    : "It arrives by itself in a later turn: do not poll. When you have nothing else to do, end your turn.";
}
