import { resolve } from "node:path";
import { z } from "zod";
import { readSchemaFile } from "../../config/json-file.js";
import { type Core, defineFeature, option, optionsOf, text } from "../../features/feature.js";
import { planCommand } from "../../features/permissions/index.js";
import { runCommand } from "../../features/run-command.js";
import { type Lifecycle, type Run, record } from "../../lifecycle/index.js";
import { type Objection, raiseObjection } from "../objection.js";
import { compileSchema, type JsonSchema } from "./json-schema.js";

export { isObjection, raiseObjection } from "../objection.js";

export interface Checks {
  /** What the last message must be valid against, as JSON. */
  schema?: JsonSchema;
  /** A shell command that must pass in the child's directory, and its `$1` and on. */
  check?: string;
  checkArgs?: string[];
}

declare module "../../lifecycle/store.js" {
  interface RunRow {
    /** The generation whose result has passed its checks, and whether it has had its one repair turn. */
    accepted?: number;
    repaired?: boolean;
  }
}

const BRIEFING = "Your last message must be one JSON value and nothing else, valid against this JSON Schema:";

/** Lets a run complete only with a result that passes. It gets one turn to repair one that does not. */
export const checks = defineFeature({
  options: {
    schema: option(z.union([z.string().min(1), z.boolean(), z.record(z.string(), z.unknown())]), {
      flag: "--schema <file>",
      help: "a JSON Schema that its result must be valid against",
      keep: "own",
    }),
    check: option(text, { flag: "--check <command>", help: "a command that must pass when it is done", keep: "own" }),
    checkArgs: option(z.array(z.string()), { keep: "own" }),
  },
  hooks: (core) => ({
    async beforePlan({ cwd, mayRead }, request) {
      if (typeof request.schema === "string") request.schema = readSchemaFile(resolve(cwd, request.schema), mayRead);
      if (request.schema !== undefined) await compileSchema(request.schema);
    },
    plan: (draft) => planCommand(core, draft, draft.request.check),
    configureSession({ child }, { instructions }) {
      const { schema } = optionsOf<Checks>(child);
      if (schema !== undefined) instructions.push(`${BRIEFING}\n${JSON.stringify(schema)}`);
    },
    beforeCompletion(run) {
      const { schema, check } = optionsOf<Checks>(core.life.child(run.child.id));
      const isDue = (schema !== undefined || check !== undefined) && run.row.accepted !== run.row.generation;
      return isDue ? () => checkResult(core, run) : undefined;
    },
    runEnded(run) {
      const { outcome, extras } = run.row;
      if (outcome?.state !== "completed" && extras?.output !== undefined)
        run.save({ extras: { ...extras, output: undefined } });
    },
  }),
});

/** Gives the run its one repair turn anew, for work that it is asked to do over. */
export function allowRepair(run: Run): void {
  run.save({ repaired: false });
}

async function checkResult(core: Core, run: Run): Promise<void> {
  const { life } = core;
  const objection = (await checkOutput(life, run)) ?? (await checkCommand(core, run));
  run.scope.signal.throwIfAborted();
  if (!objection) return run.save({ accepted: run.row.generation });
  raiseObjection(life, run, objection, run.row.repaired ? undefined : "Put that right. You have this one turn for it.");
  run.save({ repaired: true });
}

async function checkOutput(life: Lifecycle, run: Run): Promise<Objection | undefined> {
  const { id } = run.child;
  const { schema } = optionsOf<Checks>(life.child(id));
  if (schema === undefined) return undefined;
  const said = life.store.lastSaid(id, run.row.number);
  const read = (await compileSchema(schema))(said ? life.store.text(id, said) : "");
  if ("output" in read) return void run.report({ output: read.output });
  const details = `The schema is ${JSON.stringify(schema)}\n${read.faults.join("\n")}`;
  return { kind: "invalid_output", summary: "The last message is not JSON that is valid against the schema.", details };
}

async function checkCommand(core: Core, run: Run): Promise<Objection | undefined> {
  const { life } = core;
  const child = life.child(run.child.id);
  const { check, checkArgs } = optionsOf<Checks>(child);
  if (check === undefined) return undefined;
  const shown = `\`${check}\`${checkArgs?.length ? `, with the arguments ${JSON.stringify(checkArgs)},` : ""}`;
  record(life, run, { kind: "notice", text: `Checking with ${shown.replace(/,$/, "")}` });
  const { fault, output } = await runCommand(core, run, {
    script: check,
    args: checkArgs,
    cwd: child.spec.cwd,
  });
  return fault === undefined ? undefined : { kind: "check", summary: `The check ${shown} ${fault}.`, details: output };
}
