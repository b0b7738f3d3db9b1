import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { json } from "node:stream/consumers";
import type { RunContext, Usage } from "../../../lifecycle/index.js";
import { dig, numberAt, textAt } from "../json.js";

const HOST = "127.0.0.1";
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
  onSettled?: (release: () => void) => () => void;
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
    private readonly context: RunContext,
    private readonly address: Address,
  ) {}

  get args(): string[] {
    return ["--hostname", HOST, "--port", String(this.address.port)];
  }

  get env(): Record<string, string> {
    return { OPENCODE_SERVER_PASSWORD: this.address.password };
  }

  /** The retry that the session is sleeping towards. A server that does not answer, or not at once, knows of none. */
  async retryOf(session: string, onSettled: (release: () => void) => () => void): Promise<Retry | undefined> {
    const statuses = await this.#attempt("GET", "/session/status", { onSettled });
    const status = dig(statuses, session);
    const next = numberAt(status, "next");
    if (dig(status, "type") !== "retry" || next === undefined || Number.isNaN(new Date(next).getTime()))
      return undefined;
    return { next, link: textAt(status, "action", "link") };
  }

  async totalsOf(session: string): Promise<Usage> {
    const found = await this.#attempt("GET", `/session/${encodeURIComponent(session)}`);
    const tokens = (...path: string[]): number => numberAt(found, "tokens", ...path) ?? 0;
    return {
      inputTokens: tokens("input") + tokens("cache", "read") + tokens("cache", "write"),
      outputTokens: tokens("output") + tokens("reasoning"),
      costUsd: numberAt(found, "cost"),
    };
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

  async #attempt(
    method: string,
    path: string,
    { body, limit = STATUS_LIMIT, onSettled }: Attempt = {},
  ): Promise<unknown> {
    const lookUp = new AbortController();
    const disarm = this.context.clock.after(limit, () => lookUp.abort());
    const forget = onSettled?.(() => lookUp.abort());
    const found = await this.call(method, path, body, lookUp.signal).catch(() => undefined);
    disarm();
    forget?.();
    return found;
  }

  /** Each call has a connection of its own, so none is left open. */
  call(
    method: string,
    path: string,
    body?: unknown,
    signal: AbortSignal = this.context.scope.signal,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const options = {
        host: HOST,
        port: this.address.port,
        method,
        path: `${path}?${new URLSearchParams({ directory: this.context.child.spec.cwd })}`,
        auth: `opencode:${this.address.password}`,
        headers: { "content-type": "application/json" },
        agent: false,
        signal,
      };
      request(options, (response) => {
        if (response.statusCode === 200) return json(response).then(resolve, reject);
        response.destroy();
        return reject(new Error(`OpenCode answered ${method} ${path} with status ${response.statusCode}`));
      })
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  }
}

function messagePath(session: string, id: string): string {
  return `/session/${encodeURIComponent(session)}/message/${encodeURIComponent(id)}`;
}
