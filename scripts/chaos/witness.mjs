// Preloaded into each agent, to log what its tool calls were told somewhere other than in the store under test.
import { appendFileSync } from "node:fs";

const { log } = JSON.parse(process.env.SCRIPTED_AGENT);
const { fetch } = globalThis;

globalThis.fetch = async (url, request) => {
  const response = await fetch(url, request);
  const { result } = JSON.parse(/\{[^\n]*/.exec(await response.clone().text())?.[0] ?? "{}");
  const called = JSON.parse(request.body).params;
  if (result && !result.isError) appendFileSync(log, `${JSON.stringify({ called, told: result.content[0].text })}\n`);
  return response;
};
