import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { BroodError, type ErrorCode, messageOf } from "../../failures/errors.js";
import type { Api, MethodName } from "../../supervisor/api.js";
import { METHODS } from "../../supervisor/methods/index.js";
import type { Tokens } from "./tokens.js";

export type Asset = { type: string; body: Buffer };
/** `assets` is all that is served without a token, by path. */
type Site = { host: string; assets: ReadonlyMap<string, Asset>; tokens: Tokens };

const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

const STATUS: Record<ErrorCode, number> = { usage: 400, refused: 403, not_found: 404, unavailable: 503 };
const LARGEST_REQUEST = 32 * 2 ** 20;

const LONGEST_POLL_MS = 2000;
/** A browser has six connections to an address for all its tabs. Polls beyond these give theirs back at once. */
const MOST_POLLS_HELD = 3;
let polls = 0;

/** Answers a GET with a file of the page, and `POST /api/METHOD` with `{value}`, `{message}` or, to ask again, 204. */
export async function respond(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method, url = "", headers } = request;
  const reply = (status: number, body: object): void => {
    response.writeHead(status, { ...HEADERS, "content-type": "application/json" }).end(JSON.stringify(body));
  };
  const refuse = (status: number, message: string): void => {
    if (method !== "GET") reply(status, { message });
    else response.writeHead(status, { ...HEADERS, "content-type": "text/plain; charset=utf-8" }).end(`${message}\n`);
  };
  const own = `http://${site.host}`;
  // A browser keeps the token, which is in the fragment, across a redirect.
  if (method === "GET" && headers.host === `localhost:${new URL(own).port}`) {
    return void response.writeHead(307, { ...HEADERS, location: `${own}/` }).end();
  }
  if (headers.host !== site.host || (headers.origin ?? own) !== own) {
    return refuse(403, `The dashboard answers only its own page, at ${own}.`);
  }
  const asset = method === "GET" && site.assets.get(url);
  if (asset) return void response.writeHead(200, { ...HEADERS, "content-type": asset.type }).end(asset.body);
  if (method !== "POST" || !url.startsWith("/api/"))
    return refuse(404, `There is no such page. The dashboard is at ${own}.`);

  const api = site.tokens.use(headers.authorization?.replace(/^Bearer /, "") ?? "");
  if (!api) return reply(401, { message: "Run `brood ui`, and open the address that it prints." });
  try {
    const answer = await callForPage(api, url.slice("/api/".length), await bodyOf(request));
    if (answer === "again") response.writeHead(204, HEADERS).end();
    else reply(200, answer);
  } catch (error) {
    reply(error instanceof BroodError ? STATUS[error.code] : 500, { message: messageOf(error) });
  }
}

async function bodyOf(request: IncomingMessage): Promise<object> {
  const fits = Number(request.headers["content-length"]) <= LARGEST_REQUEST;
  const body = fits && (await json(request).catch(() => undefined));
  if (typeof body === "object" && body !== null) return body;
  throw new BroodError("usage", "Expected a JSON object of 32 MiB at most, with its Content-Length.");
}

/** The method's answer, or "again" from a poll that has nothing new yet. */
async function callForPage(api: Api, method: string, request: object): Promise<{ value: unknown } | "again"> {
  const route = Object.hasOwn(METHODS, method) ? METHODS[method as MethodName].route : undefined;
  if (!route) throw new BroodError("refused", `A page cannot call "${method}".`);
  // Each method validates its own request.
  const carryOut = api[method as MethodName] as (request: object, signal?: AbortSignal) => Promise<unknown>;
  // A foreground child needs a call that waits for its report, and a page makes none.
  if (route !== "read")
    return { value: await carryOut(route === "start" ? { ...request, background: true } : request) };

  const patience = AbortSignal.timeout(++polls > MOST_POLLS_HELD ? 0 : LONGEST_POLL_MS);
  try {
    return { value: await carryOut(request, patience) };
  } catch (error) {
    if (error === patience.reason) return "again";
    throw error;
  } finally {
    polls--;
  }
}
