import type { Provider } from "../provider.js";
import type { Offline } from "./offline.js";

export function opencode(provider: Provider): Offline {
  const model = { limit: { context: 100_000, output: 4000 } };
  const config = {
    model: "mock/m1",
    small_model: "mock/small",
    enabled_providers: ["mock"],
    autoupdate: false,
    share: "disabled",
    snapshot: false,
    lsp: false,
    formatter: false,
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${provider.url}/v1`, apiKey: "dummy" },
        models: { m1: model, m2: model, small: model },
      },
    },
  };
  return {
    agent: "opencode",
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    },
    // As after a first use. Without them, a quarter of every start goes to an install of its plugin package.
    files: {
      ".config/opencode/node_modules/.keep": "",
      ".config/opencode/package-lock.json": JSON.stringify({
        packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
      }),
    },
  };
}
