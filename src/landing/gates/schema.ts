import { resolve } from "node:path";
import { z } from "zod";
import { readSchemaFile } from "../../config/json-file.js";
import { amendReport } from "../../features/children.js";
import { option, optionsOf } from "../../features/feature.js";
import type { ChildRow } from "../../lifecycle/index.js";
import { defineGate } from "../gate.js";
import { compileSchema, type JsonSchema } from "./json-schema.js";

interface SchemaOptions {
  /** What the last message must be valid against, as JSON. */
  schema?: JsonSchema;
  /** A value that stands in a longer message counts only if it is valid against this too. */
  schemaInProse?: JsonSchema;
}

const BRIEFING = "Your last message must be one JSON value and nothing else, valid against this JSON Schema:";

const schemaOf = (child: ChildRow): JsonSchema | undefined => optionsOf<SchemaOptions>(child).schema;

/** Holds the child's last message to a JSON Schema, and makes its value the report's `output`. */
export const schemaGate = defineGate({
  name: "schema",
  failure: "invalid_output",
  isAlwaysRun: true,
  options: {
    schema: option(z.union([z.string().min(1), z.boolean(), z.record(z.string(), z.unknown())]), {
      flag: "--schema <file>",
      help: "a JSON Schema that its result must be valid against",
    }),
  },
  termsOf: ({ core, child }) => JSON.stringify(schemaOf(core.life.child(child))),
  tries: () => 2,
  order: () => "Put that right. You have this one turn for it.",

  async judge({ core: { life }, child, run }) {
    const { schema = true, schemaInProse } = optionsOf<SchemaOptions>(life.child(child));
    const said = life.store.lastSaid(child, life.child(child).run);
    const read = (await compileSchema(schema, schemaInProse))(said ? life.store.text(child, said) : "");
    if ("faults" in read) {
      const details = `The schema is ${JSON.stringify(schema)}\n${read.faults.join("\n")}`;
      return { state: "failed", summary: "The last message is not JSON that is valid against the schema.", details };
    }
    run?.report({ output: read.output });
    return { state: "passed" };
  },

  hooks: ({ life }) => ({
    async plan({ call, request: { schema: given }, keep }) {
      const schema = typeof given === "string" ? readSchemaFile(resolve(call.cwd, given), call.mayRead) : given;
      if (schema !== undefined) await compileSchema(schema);
      keep<SchemaOptions>({ schema });
    },
    configureSession({ child }, { instructions }) {
      if (schemaOf(child) !== undefined) instructions.push(`${BRIEFING}\n${JSON.stringify(schemaOf(child))}`);
    },
    runEnded({ row }) {
      if (row.outcome?.state !== "completed") amendReport(life, row, { output: undefined });
    },
  }),
});
