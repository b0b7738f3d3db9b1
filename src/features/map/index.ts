import type { Mapped } from "../../supervisor/api.js";
import type { Call } from "../../supervisor/caller.js";
import { view } from "../../supervisor/child-record.js";
import { checkSchema, draft, uncommittedNotes } from "../../supervisor/methods/send.js";
import type { Parsed } from "../../supervisor/requests.js";
import { digestOf, type NewRow, type PlacedRow, startMap } from "./start.js";

/** Plans one child, of which every row is a copy with its own prompt. */
export async function mapRows(call: Call, request: Parsed["map"]): Promise<Mapped> {
  const { life, caller } = call;
  const { each, source, template, fresh } = request;
  await checkSchema(caller.who.cwd, each.schema);
  const model = { ...each, prompt: template, background: true };
  const left = await uncommittedNotes(call, model);
  const { child, prompt, by, notes } = draft(call, model);
  const { spec, parent } = child;
  const id = digestOf(source, template, spec.cwd, parent?.id);
  const rows = request.rows.map(
    ({ prompt: text, label, checkArgs }): NewRow => ({
      child: { ...child, task: `${label}: ${text}`, spec: { ...spec, options: { ...spec.options, checkArgs } } },
      prompt: { ...prompt, text },
    }),
  );
  const { maxCost, maxTokens } = each;
  const concurrency = request.concurrency ?? spec.limits.concurrency;
  const placed = await startMap(life, { id, rows, concurrency, maxCost, maxTokens, fresh }, by);
  return {
    id,
    children: placed.map((row) => view(life, life.child(row.id))),
    notes: [...notes, ...left, ...recap(placed)],
  };
}

function recap(placed: PlacedRow[]): string[] {
  if (placed.every(({ was }) => was === "new")) return [];
  const counts = (["completed", "live", "resumed", "new"] as const).flatMap((kind) => {
    const count = placed.filter(({ was }) => was === kind).length;
    return count > 0 ? `${count} ${kind}` : [];
  });
  return [`This map has run before, and goes on: ${counts.join(", ")}. --fresh would do every row anew.`];
}
