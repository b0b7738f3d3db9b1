import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { reportId } from "../../lifecycle/transcript.js";
import { isLive, type Report } from "../../records.js";
import type { Listing } from "../../supervisor/api.js";
import { explain } from "./errors.js";

/** Each run of a descendant as a tool call, which has the id of its report and finishes with that. */
export class ChildToolCalls {
  /** Whether each has finished. */
  readonly #shown = new Map<string, boolean>();

  constructor(private readonly lead: string) {}

  /** The runs in a listing that are live and have no tool call yet get one. */
  begin({ children }: Listing): SessionUpdate[] {
    return children
      .filter(({ id, state }) => id !== this.lead && isLive(state))
      .flatMap(({ id, run, agent, task }) => this.#begin(reportId({ child: id, run }), titleOf(id, agent, task)));
  }

  /** The runs that have ended and whose tool calls have not, also where a later run has begun since. */
  due({ children }: Listing): { id: string; run: number }[] {
    return children.flatMap(({ id, run: latest, state }) => {
      if (id === this.lead) return [];
      const ended = Array.from({ length: isLive(state) ? latest - 1 : latest }, (_, at) => ({ id, run: at + 1 }));
      return ended.filter(({ run }) => !this.#shown.get(reportId({ child: id, run })));
    });
  }

  finish(report: Report, { children }: Listing): SessionUpdate[] {
    const { id: toolCallId, child, agent, state } = report;
    if (this.#shown.get(toolCallId)) return [];
    const begun = this.#begin(toolCallId, titleOf(child, agent, children.find(({ id }) => id === child)?.task));
    this.#shown.set(toolCallId, true);
    const status = state === "completed" ? state : "failed";
    const content = [{ type: "content" as const, content: { type: "text" as const, text: textOf(report) } }];
    return [...begun, { sessionUpdate: "tool_call_update", toolCallId, status, content }];
  }

  #begin(toolCallId: string, title: string): SessionUpdate[] {
    if (this.#shown.has(toolCallId)) return [];
    this.#shown.set(toolCallId, false);
    return [{ sessionUpdate: "tool_call", toolCallId, title, kind: "other", status: "in_progress" }];
  }
}

function titleOf(child: string, agent: string, task: string | undefined): string {
  return [`${agent} ${child}`, task].filter(Boolean).join(": ");
}

function textOf(report: Report): string {
  const ending = report.state === "failed" ? explain(report.error) : report.state === "cancelled" && "Cancelled.";
  const worktree = report.worktree && `Its changes are in a worktree: see \`brood diff ${report.child}\`.`;
  return [ending, report.text, worktree, ...(report.warnings ?? [])].filter(Boolean).join("\n\n");
}
