import { z } from "zod";
import { frame } from "../../../frame.js";
import { BroodError, type Report } from "../../../lifecycle/index.js";
import type { Started } from "../../../supervisor/api.js";
import { defineTool, howReportArrives, type ToolCall, type ToolOptions } from "./tool.js";
import { waitAtMost } from "./waiting.js";

const LONGEST_DESCRIPTION = 300;

export const spawnAgent = defineTool({
  describe: (options) =>
    [
      "Start a child agent on a task, in your directory. It knows only the prompt that you give it, so put in all " +
        "that it needs, and say what to report. Its last message is its report.",
      `The call waits for the report. If the child takes more than ${options.promoteAfter / 1000} s, or with ` +
        `run_in_background, you get its id instead and it goes on working. The report is not lost. ${howReportArrives(options)}`,
      "To have several work at once, start each in the background. Never start a second child for the same task.",
      `Agents for subagent_type:\n${agentLines(options).join("\n")}`,
    ].join("\n\n"),
  input: {
    prompt: z.string().describe("The whole task"),
    description: z.string().optional().describe("A few words that label it for people"),
    subagent_type: z.string().optional().describe("Which agent runs it"),
    model: z.string().optional().describe("A model of that agent, only if the user named one"),
    effort: z.string().optional().describe("How hard it reasons, such as low or high, if its agent has such levels"),
    cwd: z.string().optional().describe("A folder within your directory for it to work in"),
    check: z
      .string()
      .optional()
      .describe("A shell command that must pass when it is done. It needs the same permission as if you ran it"),
    name: z.string().optional().describe("A name to use in place of its id, unique in your tree"),
    fork_context: z.boolean().optional().describe("Give it your conversation so far, as background"),
    output_schema: z.record(z.string(), z.unknown()).optional().describe("A JSON Schema for its report"),
    role: z.enum(["coordinator", "team"]).optional().describe("Have it only delegate, or lead a team of its own"),
    isolation: z
      .enum(["worktree", "remote"])
      .optional()
      .describe("Have it edit a git worktree of its own, made from the last commit; with remote, on another machine"),
    run_in_background: z.boolean().optional().describe("Return its id at once"),
  },
  async run({ subagent_type, run_in_background, fork_context, output_schema, role, model, isolation, ...given }, call) {
    const { api, self, inbox } = call;
    if (self?.delegate === false) throw new BroodError("refused", "You may start no children. Do the work yourself.");
    if (fork_context && !self)
      throw new BroodError("refused", "Your conversation is not known here. Put what it needs in the prompt.");
    const started = await api.spawn({
      ...given,
      agent: subagent_type ?? self?.agent,
      model: model ?? (subagent_type === undefined ? self?.model : undefined),
      background: run_in_background,
      fork: fork_context ? self?.id : undefined,
      schema: output_schema,
      coordinator: role === "coordinator",
      team: role === "team",
      worktree: isolation === "worktree" || undefined,
      onWorker: isolation === "remote" || undefined,
      fromTool: true,
      inbox,
    });
    const report = run_in_background ? undefined : await reportInTime(started, call);
    const { id } = started.child;
    const working = `Child ${id} is working in the background. Its report is not in yet. ${howReportArrives(call)}`;
    return [report ? frame(report) : working, ...started.notes].join("\n\n");
  },
});

/** A foreground wait that ends any other way than with the report promotes the child. */
async function reportInTime({ child, prompt }: Started, call: ToolCall): Promise<Report | undefined> {
  const request = { id: child.id, prompt, foreground: true, inbox: call.inbox };
  const taken = await waitAtMost(call, call.promoteAfter, (signal) => call.api.wait(request, signal));
  const value = taken && call.keep(taken);
  return value?.state === "background" ? undefined : value;
}

function agentLines({ agents, self }: ToolOptions): string[] {
  return agents
    .filter(({ untried }) => !untried)
    .map(({ name, description, installed }) => {
      const remark = name === self?.agent ? " (yours, and the default)" : installed === false ? " (not installed)" : "";
      return `- ${name}${remark}${description ? `: ${description.replace(/\s+/g, " ").slice(0, LONGEST_DESCRIPTION)}` : ""}`;
    });
}
