import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { onTestFinished } from "vitest";
import { builtFile } from "../../../src/package.js";

/** The official SDK's client around `brood acp`. `decide` gives the id of the option that a permission request gets. */
export async function startEditor(
  { offers = {}, ...where }: { cwd: string; env: Record<string, string>; offers?: object },
  ...args: string[]
) {
  const command = spawn(process.execPath, [builtFile("brood.cjs"), "acp", ...args], {
    ...where,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(command, "close");
  onTestFinished(async () => {
    command.kill("SIGKILL");
    await closed;
  });
  const { agent } = client({ name: "editor" })
    .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
    .onRequest("session/request_permission", async ({ params, signal }) => {
      editor.asked.push(params.toolCall);
      return { outcome: { outcome: "selected", optionId: await editor.decide(signal) } };
    })
    .onRequest("elicitation/create", ({ params }) => editor.fill(params))
    .connect(ndJsonStream(Writable.toWeb(command.stdin), Readable.toWeb(command.stdout)));
  const of = (kind: string) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind);

  const editor = {
    agent,
    sessionId: "",
    updates: [],
    asked: [],
    decide: (_: AbortSignal): string | Promise<string> => "once",
    fill: (_form: object): object => ({ action: "cancel" }),
    of,
    said: (kind = "agent_message_chunk") =>
      of(kind)
        .map(({ content }) => content.text)
        .join(""),
    /** Each tool call as its updates have left it. */
    calls() {
      const calls = new Map();
      for (const update of editor.updates.filter(({ toolCallId }) => toolCallId))
        calls.set(update.toolCallId, { ...calls.get(update.toolCallId), ...update });
      return [...calls.values()];
    },
    async open(mcpServers = []) {
      const session = await agent.request("session/new", { cwd: where.cwd, mcpServers });
      editor.sessionId = session.sessionId;
      return session;
    },
    load(sessionId: string) {
      editor.sessionId = sessionId;
      return agent.request("session/load", { sessionId, cwd: where.cwd, mcpServers: [] });
    },
    prompt: (text: string, ...blocks: object[]) =>
      agent.request("session/prompt", { sessionId: editor.sessionId, prompt: [{ type: "text", text }, ...blocks] }),
    choose: (configId: string, value: string) =>
      agent.request("session/set_config_option", { sessionId: editor.sessionId, configId, value }),
    cancel: () => agent.notify("session/cancel", { sessionId: editor.sessionId }),
    /** Gives the exit code. */
    async quit() {
      command.stdin.end();
      return (await closed)[0];
    },
  };
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities: offers });
  return editor;
}
