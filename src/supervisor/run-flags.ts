// The build replaces this module with its value, so that no command loads zod or a feature to know its flags.
import { z } from "zod";
import { optionTraits } from "../features/feature.js";
import { spawnInput } from "./run-options.js";

export interface RunFlag {
  /** The option that it sets. */
  key: string;
  flag: string;
  help?: string;
  /** As JSON Schema names it. */
  type?: string;
  choices?: string[];
  /** What it sets the option to, if it is one of several flags for one choice. */
  value?: string;
}

export const RUN_FLAGS: RunFlag[] = Object.entries(spawnInput.shape).flatMap(([key, schema]): RunFlag[] => {
  const { flag, help, negation, flags = {} } = optionTraits.get(schema) ?? {};
  if (!flag) return Object.entries(flags).map(([value, help]) => ({ key, flag: `--${value}`, help, value }));
  const { type, enum: choices } = z.toJSONSchema(schema, { io: "input" });
  const negated = negation ? [{ key, flag: flag.replace("--", "--no-"), help: negation }] : [];
  return [{ key, flag, help, type: String(type), choices: choices?.map(String) }, ...negated];
});
