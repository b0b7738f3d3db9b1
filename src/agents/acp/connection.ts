import type * as acp from "@agentclientprotocol/sdk";
import { client } from "@agentclientprotocol/sdk";
import { type Failure, fail, messageOf, RunFailure, runFailure } from "../../lifecycle/index.js";
import { readLines } from "../../system/lines.js";
import type { Exit, ProcessTree } from "../../system/processes.js";
import { isRecord, type Json, parseJson, textAt } from "./json.js";
import { excessIn, sizeOf } from "./message-size.js";

const LONGEST_MESSAGE = 32 * 1024 * 1024;
const LONGEST_STDERR_LINE = 64 * 1024;
const MOST_OPEN_REQUESTS = 1000;
const MAX_OPEN_REQUEST_BYTES = 64 * 1024 * 1024;
const TAIL_LINES = 5;

/**
 * Whoever has a prompt out. Every call is synchronous and in the order of the agent's output. One that throws on what
 * the agent wrote loses the connection; `onLost` must not throw.
 */
export interface PromptListener {
  onNotification(method: string, params: Json): void;
  onStderr(line: string): void;
  onPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
  onElicitation(request: acp.CreateElicitationRequest): Promise<acp.CreateElicitationResponse>;
  /** The last call, unless `onLost` is. */
  onReply(reply: Json): void;
  onLost(loss: Loss): void;
}

/** Why a connection is gone: the process exited, or it broke the protocol. */
export type Loss = { exit: Exit } | { failure: Failure };

/**
 * ACP over one agent process's stdio. The SDK reads slowly and out of step with its handlers, so a prompt's updates
 * and its reply are routed here, in order. The SDK gets the other requests and responses.
 */
export class Connection {
  readonly sdk: acp.ClientConnection;
  loss: Loss | undefined;
  /** The last lines of stderr, raw. They are never shown before they are sanitized. */
  readonly stderrTail: string[] = [];
  /** Counts the agent's notifications, also those that nobody listens to. */
  notificationCount = 0;
  /** The last list of slash commands that came with no prompt out, as it does when a session has just opened. */
  commands: Json | undefined;

  /** By session. */
  readonly #prompts = new Map<string, { id: string; listener: PromptListener }>();
  readonly #sdkRequests = new Set<unknown>();
  #unanswered = 0;
  /** The size of the agent's requests, since the last moment at which none was open. */
  #unansweredBytes = 0;
  #promptCount = 0;
  #toSdk: (message: acp.AnyMessage) => void = () => undefined;

  constructor(readonly tree: ProcessTree) {
    const readable = new ReadableStream<acp.AnyMessage>({
      start: (controller) => {
        this.#toSdk = (message) => controller.enqueue(message);
      },
    });
    this.sdk = client({ name: "broodkit" })
      .onRequest("session/request_permission", ({ params }) => {
        const listener = this.#prompts.get(params.sessionId)?.listener;
        return listener?.onPermission(params) ?? { outcome: { outcome: "cancelled" } };
      })
      .onRequest("elicitation/create", ({ params }) => {
        const listener = this.#prompts.get(textAt(params, "sessionId") ?? "")?.listener;
        return listener?.onElicitation(params) ?? { action: "cancel" };
      })
      .connect({ readable, writable: new WritableStream({ write: (message) => this.#writeForSdk(message) }) });

    readLines(tree.stdout, {
      maxBytes: LONGEST_MESSAGE,
      onLine: (line) => this.#guarded(() => this.#onLine(line)),
      onOverflow: () => this.#failProtocol("The agent wrote a line of more than 32 MiB."),
    });
    readLines(tree.stderr, {
      maxBytes: LONGEST_STDERR_LINE,
      onLine: (line) => this.#guarded(() => this.#onStderr(line)),
      onOverflow: () => undefined,
    });
    // An agent that closed its stdout can say no more. Should ending it fail, the run's own release says so.
    tree.stdout.on("end", () => tree.end().catch(() => this.#failProtocol("The agent closed its output.")));
    void tree.exited.then((exit) => this.#lose({ exit }));
  }

  /** A process is gone a little before its `loss` is known, since its leftovers are swept first. */
  get alive(): boolean {
    return this.loss === undefined && this.tree.stdout.readable && this.tree.stdin.writable;
  }

  prompt(params: acp.PromptRequest, listener: PromptListener): void {
    if (this.loss) {
      listener.onLost(this.loss);
      return;
    }
    const id = `prompt-${++this.#promptCount}`;
    this.#prompts.set(params.sessionId, { id, listener });
    this.#write({ jsonrpc: "2.0", id, method: "session/prompt", params });
  }

  isPrompting(session: string): boolean {
    return this.#prompts.has(session);
  }

  cancel(sessionId: string): void {
    this.#write({ jsonrpc: "2.0", method: "session/cancel", params: { sessionId } });
  }

  /** A stream's handler that throws would end the supervisor, and every other run with it. */
  #guarded(handle: () => void): void {
    try {
      handle();
    } catch (error) {
      if (error instanceof RunFailure) this.#lose({ failure: error.failure });
      else this.#failProtocol(`The agent wrote something that cannot be read: ${messageOf(error)}`);
    }
  }

  #onLine(line: string): void {
    const message = this.loss ? undefined : parse(line);
    if (!message) return;
    if (typeof message.method !== "string") this.#onResponse(message);
    else if ("id" in message) this.#onRequest(message);
    else if (isRecord(message.params)) {
      this.notificationCount++;
      const { sessionId, update } = message.params;
      const listener = this.#prompts.get(sessionId as string)?.listener;
      if (listener) listener.onNotification(message.method, message.params);
      else if (isRecord(update) && update.sessionUpdate === "available_commands_update") this.commands = update;
    }
  }

  /** A second reply, or one to a request that was never made, goes nowhere. */
  #onResponse(message: Json): void {
    if (this.#sdkRequests.delete(message.id)) this.#toSdk(message as acp.AnyMessage);
    for (const [session, { id, listener }] of this.#prompts) {
      if (id !== message.id) continue;
      listener.onReply(message);
      this.#prompts.delete(session);
    }
  }

  #onRequest(message: Json): void {
    this.#unansweredBytes = (this.#unanswered > 0 ? this.#unansweredBytes : 0) + sizeOf(message);
    if (++this.#unanswered > MOST_OPEN_REQUESTS)
      this.#failProtocol(`The agent has more than ${MOST_OPEN_REQUESTS} requests open.`);
    else if (this.#unansweredBytes > MAX_OPEN_REQUEST_BYTES)
      this.#failProtocol("The agent has more than 64 MiB of requests open.");
    else this.#toSdk(message as acp.AnyMessage);
  }

  #onStderr(line: string): void {
    if (line.trim() === "") return;
    if (this.stderrTail.push(line) > TAIL_LINES) this.stderrTail.shift();
    for (const { listener } of this.#prompts.values()) listener.onStderr(line);
  }

  #writeForSdk(message: acp.AnyMessage): Promise<void> {
    if (!("method" in message)) this.#unanswered--;
    else if ("id" in message) this.#sdkRequests.add(message.id);
    return new Promise((resolve) => this.#write(message, resolve));
  }

  #write(message: acp.AnyMessage, written?: () => void): void {
    if (this.tree.stdin.writable) this.tree.stdin.write(`${JSON.stringify(message)}\n`, () => written?.());
    else written?.();
  }

  #failProtocol(how: string): void {
    this.#lose({ failure: fail("protocol", how) });
  }

  #lose(loss: Loss): void {
    if (this.loss) return;
    this.loss = loss;
    this.sdk.close("failure" in loss ? new RunFailure(loss.failure) : undefined);
    for (const { listener } of this.#prompts.values()) listener.onLost(loss);
    this.#prompts.clear();
  }
}

/** Banners and other noise on stdout are passed over. */
function parse(line: string): Json | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  const excess = excessIn(line);
  if (excess) throw runFailure("protocol", excess);
  return parseJson(line) as Json | undefined;
}
