import { validate } from "../../../config/validate.js";
import type { AgentAndModel } from "../../../config/values.js";
import type { Core } from "../../../features/feature.js";
import { cancelTrees, type Lifecycle, type Run, record, spawn } from "../../../lifecycle/index.js";
import { startFrom } from "../../../worktrees/index.js";
import { promptFor } from "./prompt.js";
import { workOf } from "./work.js";

export interface ReviewOptions {
  /** "AGENT" or "AGENT:MODEL". */
  review?: string;
  rounds?: number;
  isReviewer?: boolean;
}

export interface Verdict {
  approved: boolean;
  findings: string;
}

declare module "../../../lifecycle/store.js" {
  interface RunRow {
    /** The reviewer whose verdict is outstanding, and the generation whose work it was given. */
    reviewer?: { id: string; generation: number };
  }
}

const VERDICT = {
  type: "object",
  properties: { approved: { type: "boolean" }, findings: { type: "string" } },
  required: ["approved", "findings"],
};

/** Longer than the reviewer's own releases take, of which one removes a worktree. */
const RELEASE_LIMIT = 150_000;

/** Starts a read-only child of the author in the foreground. In git, it works in a copy that is then thrown away. */
export async function startReviewer(core: Core, author: Run, target: AgentAndModel): Promise<Run> {
  const { life } = core;
  const work = await workOf(life, author);
  const call = core.callAs(author);
  const request = validate(call.spawnInput, {
    ...target,
    prompt: promptFor(life, author, work?.diff),
    description: `Review the work of ${author.child.id}`,
    schema: VERDICT,
    readOnly: true,
    delegate: false,
    // Only the agent that was named may approve.
    fallback: [],
  });
  if (work) startFrom(request, { base: work.files, disposable: true });
  const plan = await call.prepareSpawn(request);
  author.scope.signal.throwIfAborted();

  const { child, prompt, by } = plan();
  const options = { ...child.spec.options, isReviewer: true, inTeam: false };
  const { run } = spawn(life, { ...child, spec: { ...child.spec, partOfParent: true, options } }, prompt, by);
  const { id } = run.child;
  author.save({ reviewer: { id, generation: author.row.generation } });
  endWith(life, author, id);
  record(life, author, { kind: "notice", text: `${target.agent} is reviewing the work, as ${id}.` });
  return run;
}

/** However the author's run ends, its reviewer has ended before its report. */
export function endWith(life: Lifecycle, author: Run, reviewer: string): void {
  author.scope.defer(() => cancelTrees(life, [reviewer]), RELEASE_LIMIT);
}
