import { fileURLToPath } from "node:url";
import type { Provider } from "../provider.js";
import type { Offline } from "./offline.js";

export function copilot(provider: Provider): Offline {
  return {
    agent: "copilot",
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${provider.url}/v1`,
      COPILOT_PROVIDER_API_KEY: "dummy",
      COPILOT_MODEL: "m1",
      // It unpacks 200 MB of itself there, once for all the tests.
      XDG_CACHE_HOME: fileURLToPath(new URL("../node_modules/.cache", import.meta.url)),
    },
  };
}
