import type { Provider } from "../provider.js";
import type { Offline } from "./offline.js";

export function claude(provider: Provider): Offline {
  return {
    agent: "claude",
    env: {
      ANTHROPIC_BASE_URL: provider.url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "3",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
    },
  };
}
