import { type ChatMessage, type FixtureResponse, LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

/** A request to the model, in one shape for every vendor's API. */
export interface ModelRequest {
  /** When it arrived, in epoch milliseconds. */
  at: number;
  model: string;
  messages: { role: ChatMessage["role"]; text: string }[];
  tools: string[];
  /** What the tool said, if the conversation ends with a tool's result. */
  toolResult?: string;
}

export type Reply = string | FixtureResponse;
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface Provider {
  url: string;
  /** What the script was asked, in order. */
  requests: ModelRequest[];
}

/**
 * A stand-in for the OpenAI, Anthropic and Gemini APIs on loopback, for one test. An agent's side requests, such as
 * for a title, come at any time and offer no tools: they never reach the script. After a 400 they get that too,
 * since a conversation that is too long is also too long to be summarized.
 */
export async function startProvider(script: Script): Promise<Provider> {
  const requests: ModelRequest[] = [];
  let badRequest: FixtureResponse | undefined;
  const server = new LLMock({ host: "127.0.0.1", port: 0 });
  server.addFixture({
    match: { predicate: () => true },
    async response(body) {
      if (!body.tools?.length) return badRequest ?? { content: "A title" };
      const messages = body.messages.map((message) => ({ role: message.role, text: textOf(message) }));
      const last = messages.at(-1);
      const request = {
        at: Date.now(),
        model: body.model,
        messages,
        tools: body.tools.map((tool) => tool.function.name),
        toolResult: last?.role === "tool" ? last.text : undefined,
      };
      requests.push(request);
      const reply = await script(request);
      const response = typeof reply === "string" ? { content: reply } : reply;
      badRequest = "status" in response && response.status === 400 ? response : undefined;
      return response;
    },
  });
  const url = await server.start();
  onTestFinished(() => server.stop());
  return { url, requests };
}

/** A model that calls one tool, and then says `answer`. */
export function callThenSay(tool: string, input: object, answer: string): Script {
  return ({ toolResult }) =>
    toolResult === undefined ? { toolCalls: [{ name: tool, arguments: JSON.stringify(input) }] } : answer;
}

export interface Call {
  name: string;
  input: object;
}

/** A model that makes these calls, one a request, and then gives `last`. */
export function callInTurn(calls: Call[], last: Reply): Script {
  return ({ messages }) => {
    const call = calls[messages.filter(({ role }) => role === "tool").length];
    return call ? { toolCalls: [{ name: call.name, arguments: JSON.stringify(call.input) }] } : last;
  };
}

/** An HTTP error, with a `retry-after` in seconds. */
export function refuse(status: number, message: string, retryAfter?: number): Reply {
  return { status, error: { message }, retryAfter };
}

function textOf({ content }: ChatMessage): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}
