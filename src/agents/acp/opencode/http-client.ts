import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { json } from "node:stream/consumers";
import type { RunContext, Turn } from "../../../lifecycle/index.js";
import { dig, numberAt, textAt } from "../json.js";
import { type Told, tokensIn } from "../usage-meter.js";

export const HOST = "127.0.0.1";
const JSON_BODY = { "content-type": "application/json" };
const STATUS_LIMIT = 1000;
/** A report depends on these calls, so a busy machine gets longer for them. */
const MESSAGE_LIMIT = 10_000;

export interface Retry {
  /** When OpenCode tries its provider again. */
  next: number;
  link: string | undefined;
}

export interface Address {
  port: number;
  password: string;
}

interface Attempt {
  body?: unknown;
  limit?: number;
  /** The attempt ends with it. */
  turn?: Turn;
}

export async function reserveAddress(): Promise<Address> {
  const probe = createServer().listen(0, HOST);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return { port, password: randomBytes(24).toString("hex") };
}

/** The HTTP server inside every OpenCode process, which left to itself listens on a fixed port with no password. */
export class OpenCodeServer {
  constructor(
    readonly context: RunContext,
    private readonly address: Address,
  ) {}

  /** The retry that the session is sleeping towards. A server that does not answer, or not at once, knows of none. */
  async retryOf(session: string, turn: Turn): Promise<Retry | undefined> {
    const statuses = await this.#attempt("GET", "/session/status", { turn });
    const status = dig(statuses, session);
    const next = numberAt(status, "next");
    if (dig(status, "type") !== "retry" || next === undefined || Number.isNaN(new Date(next).getTime()))
      return undefined;
    return { next, link: textAt(status, "action", "link") };
  }

  async totalsOf(session: string): Promise<Told | undefined> {
    const found = await this.#attempt("GET", `/session/${encodeURIComponent(session)}`);
    if (found === undefined) return undefined;
    const fields = { input: "input", output: ["output", "reasoning"], read: "cache.read", written: "cache.write" };
    return { ...tokensIn(dig(found, "tokens"), { ...fields, cacheIsApart: true }), costUsd: numberAt(found, "cost") };
  }

  /** Its `info` and `parts`, or nothing if the server does not tell. */
  messageOf(session: string, id: string): Promise<unknown> {
    return this.#attempt("GET", messagePath(session, id), { limit: MESSAGE_LIMIT });
  }

  /** Adds text to a message that the model has yet to read. Resolves with whether that worked. */
  async addText(sessionID: string, messageID: string, text: string): Promise<boolean> {
    const body = { id: `prt_${randomBytes(13).toString("hex")}`, sessionID, messageID, type: "text", text };
    const path = `${messagePath(sessionID, messageID)}/part/${body.id}`;
    return (await this.#attempt("PATCH", path, { body, limit: MESSAGE_LIMIT })) !== undefined;
  }

  async #attempt(method: string, path: string, { body, limit = STATUS_LIMIT, turn }: Attempt = {}): Promise<unknown> {
    const lookUp = new AbortController();
    const disarm = this.context.clock.after(limit, () => lookUp.abort());
    const forget = turn?.onSettled(() => lookUp.abort());
    const found = await this.call(method, path, body, lookUp.signal).catch(() => undefined);
    disarm();
    forget?.();
    return found;
  }

  /** Each call has a connection of its own, so none is left open. */
  async call(method: string, path: string, body?: unknown, signal = this.context.scope.signal): Promise<unknown> {
    const query = new URLSearchParams({ directory: this.context.child.spec.cwd });
    const target = { host: HOST, port: this.address.port, method, path: `${path}?${query}`, agent: false, signal };
    const options = { ...target, auth: `opencode:${this.address.password}`, headers: JSON_BODY };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(options, resolve).on("error", reject).end(JSON.stringify(body));
    });
    if (response.statusCode === 200) return json(response);
    response.destroy();
    throw new Error(`OpenCode answered ${method} ${path} with status ${response.statusCode}`);
  }
}

function messagePath(session: string, id: string): string {
  return `/session/${encodeURIComponent(session)}/message/${encodeURIComponent(id)}`;
}
