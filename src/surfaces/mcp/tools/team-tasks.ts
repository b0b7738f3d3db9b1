import { z } from "zod";
import type { TeamTask } from "../../../features/team/index.js";
import { defuse } from "../../../lifecycle/index.js";
import { defineTool, type ToolCall } from "./tool.js";

/** Models write a task's number as a string as often as not. */
const taskId = z.union([z.int(), z.string().regex(/^#?\d+$/)]);

export const taskCreate = defineTool({
  describe: () => "Add a task to your team's list.",
  input: {
    subject: z.string().describe("One line"),
    description: z.string().optional().describe("All that its owner needs to know"),
    blocked_by: z.array(taskId).optional().describe("Tasks that must be completed first"),
  },
  async run({ subject, description, blocked_by = [] }, { api }) {
    return `Created task ${(await api.createTask({ subject, description, blockedBy: blocked_by.map(numberOf) })).id}.`;
  },
});

export const taskClaim = defineTool({
  describe: () => "Take a task, which nobody else then gets. It returns to the list if you fail or are cancelled.",
  input: { id: taskId.optional().describe("By default, the first that is ready") },
  async run({ id }, call) {
    const task = await call.api.claimTask({ task: id === undefined ? undefined : numberOf(id) });
    const parts = task && [`You have task ${task.id}: ${task.subject}`, task.description, task.note];
    if (parts) return defuse(parts.filter(Boolean).join("\n\n"));
    const left = (await listOf(call)).filter(({ status }) => status !== "completed").length;
    if (left === 0) return "No task is left.";
    return `No task is ready: ${left} are taken or blocked. Do not poll; end your turn.`;
  },
});

export const taskUpdate = defineTool({
  describe: () =>
    "Mark your task completed, or give it back as pending. Then claim the next: you may have unblocked some.",
  input: {
    id: taskId,
    status: z.enum(["completed", "pending"]),
    note: z.string().optional().describe("What others should know of it"),
  },
  async run({ id, status, note }, { api }) {
    return `Task ${(await api.updateTask({ task: numberOf(id), status, note })).id} is ${status}.`;
  },
});

export const taskList = defineTool({
  describe: () => "Show your team's tasks.",
  input: {},
  async run(_, call) {
    const all = await listOf(call);
    const lines = all.map((task) => {
      const waitsFor = task.blockedBy.filter((id) => all[id - 1]?.status !== "completed");
      const facts = [task.status, task.owner, waitsFor.length > 0 && `blocked by ${waitsFor.join(", ")}`];
      const note = task.note ? ` ${JSON.stringify(task.note)}` : "";
      return `${task.id} (${facts.filter(Boolean).join(", ")}): ${JSON.stringify(task.subject)}${note}`;
    });
    return defuse(lines.join("\n")) || "The list is empty.";
  },
});

function listOf({ api, self }: ToolCall): Promise<TeamTask[]> {
  return api.tasks({ id: self?.id ?? "" });
}

function numberOf(id: number | string): number {
  return Number(String(id).replace("#", ""));
}
