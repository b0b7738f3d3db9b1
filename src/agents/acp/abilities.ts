import type { OpenedSession } from "./dialect.js";
import { dig } from "./json.js";
import { SessionOptions } from "./session-options.js";

/** The optional parts of ACP that broodkit uses. */
export type Abilities = ReturnType<typeof abilitiesOf>;

/** As the agent declares them in its handshake and its session. None is tried. */
export function abilitiesOf(session: OpenedSession) {
  const can = (...path: string[]): boolean => Boolean(dig(session.agent, "agentCapabilities", ...path));
  const categories = new SessionOptions(session, undefined).options.map(({ category }) => category);
  return {
    resume: can("sessionCapabilities", "resume") || can("loadSession"),
    fork: can("sessionCapabilities", "fork"),
    close: can("sessionCapabilities", "close"),
    systemPrompt: can("sessionCapabilities", "systemPrompt"),
    models: categories.includes("model"),
    effort: categories.includes("thought_level"),
    images: can("promptCapabilities", "image"),
    embeddedFiles: can("promptCapabilities", "embeddedContext"),
    mcpOverHttp: can("mcpCapabilities", "http"),
    mcpOverSse: can("mcpCapabilities", "sse"),
  };
}
