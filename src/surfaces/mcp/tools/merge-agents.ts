import { z } from "zod";
import { abortable, defuse } from "../../../lifecycle/index.js";
import { isLeft, type Merge, reasonOf } from "../../../records.js";
import { defineTool } from "./tool.js";
import { waitAtMost } from "./waiting.js";

export const mergeAgents = defineTool({
  describe: () =>
    "Bring the work of children that had worktrees into your own files. Until then it is no part of your work. " +
    "A child whose work conflicts is asked to mend that.",
  input: {
    ids: z.array(z.string()).optional().describe("The ids or names of the children whose work you want"),
    leave: z.array(z.string()).optional().describe("Those whose work you do not want"),
  },
  async run({ ids = [], leave = [] }, call) {
    const { api, self, promoteAfter } = call;
    await api.setAside({ ids: leave });
    const into = (await api.show({ id: self?.id ?? "" })).child.worktree?.branch;
    const merges = await waitAtMost(call, promoteAfter, (signal) =>
      abortable(api.merge({ ids, into, resolve: true }), signal),
    );
    if (!merges) return "The merges are still under way. Call merge_agents again with the same ids to wait for them.";
    return (
      [...merges.map(describeMerge), ...leave.map((id) => `${id}: left out.`)].map(defuse).join("\n") ||
      "You named no child."
    );
  },
});

function describeMerge(merge: Merge): string {
  const output = "output" in merge && merge.output ? `\n${merge.output}` : "";
  if (isLeft(merge)) return `${merge.child}: ${reasonOf(merge)}${output}`;
  const result = merge.state === "merged" ? "its work is in your files now." : "it has nothing more to merge.";
  return [`${merge.child}: ${result}`, ...(merge.warnings ?? [])].join(" ");
}
