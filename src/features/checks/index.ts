import type { Processes } from "../../agents/process/processes.js";
import { decide } from "../../lifecycle/decision.js";
import { promptAgain } from "../../lifecycle/delivery.js";
import { fail } from "../../lifecycle/failures/describe.js";
import { defuse } from "../../lifecycle/frame.js";
import type { Lifecycle, Pattern } from "../../lifecycle/lifecycle.js";
import type { Run } from "../../lifecycle/run.js";
import { record } from "../../lifecycle/transcript.js";
import { optionsOf } from "../options.js";
import { runCommand } from "../run-command.js";
import { compileSchema, type JsonSchema } from "./json-schema.js";

export interface Checks {
  /** What the last message must be valid against, as JSON. */
  schema?: JsonSchema;
  /** A shell command that must pass in the child's directory, and its `$1` and on. */
  check?: string;
  checkArgs?: string[];
}

interface Objection {
  kind: "invalid_output" | "check";
  /** One sentence, and the evidence for it. */
  summary: string;
  details: string;
}

/** Lets a run complete only with a result that passes. It gets one turn to repair one that does not. */
export function checks(processes: Processes): Pattern {
  async function review(life: Lifecycle, run: Run): Promise<void> {
    const objection = (await checkOutput(life, run)) ?? (await checkCommand(life, run, processes));
    run.scope.signal.throwIfAborted();
    if (!objection) return run.save({ accepted: run.row.generation });
    const { kind, summary, details } = objection;
    if (run.row.repaired) {
      record(life, run, { kind: "notice", text: `${summary}\n${details}` });
      return decide(life, run, { state: "failed", error: fail(kind, `${summary} ${details.slice(-1500)}`) });
    }
    run.save({ repaired: true });
    promptAgain(life, run, `${summary}\n\n${defuse(details)}\n\nPut that right. You have this one turn for it.`);
  }

  return {
    reviewOf(life, run) {
      const { schema, check } = optionsOf<Checks>(life.child(run.child.id));
      const isDue = (schema !== undefined || check !== undefined) && run.row.accepted !== run.row.generation;
      return isDue ? () => review(life, run) : undefined;
    },
    ended(_, run) {
      const { outcome, extras } = run.row;
      if (outcome?.state !== "completed" && extras?.output !== undefined)
        run.save({ extras: { ...extras, output: undefined } });
    },
  };
}

/** What the child is told beforehand. */
export function checksBriefing({ schema }: Checks): string[] {
  if (schema === undefined) return [];
  return [
    `Your last message must be one JSON value and nothing else, valid against this JSON Schema:\n${JSON.stringify(schema)}`,
  ];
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

async function checkCommand(life: Lifecycle, run: Run, processes: Processes): Promise<Objection | undefined> {
  const child = life.child(run.child.id);
  const { check, checkArgs } = optionsOf<Checks>(child);
  if (check === undefined) return undefined;
  const shown = `\`${check}\`${checkArgs?.length ? `, with the arguments ${JSON.stringify(checkArgs)},` : ""}`;
  record(life, run, { kind: "notice", text: `Checking with ${shown.replace(/,$/, "")}` });
  const { fault, output } = await runCommand(life, run, processes, {
    script: check,
    args: checkArgs,
    cwd: child.spec.cwd,
  });
  return fault === undefined ? undefined : { kind: "check", summary: `The check ${shown} ${fault}.`, details: output };
}
