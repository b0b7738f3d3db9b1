import { fileURLToPath } from "node:url";
import type { Provider } from "../provider.js";
import type { Offline } from "./offline.js";

export function qwen(provider: Provider): Offline {
  const models = ["m1", "m2"].map((id) => ({
    id,
    baseUrl: `${provider.url}/v1`,
    envKey: "QWEN_KEY",
    generationConfig: { maxRetries: 0 },
  }));
  const settings = {
    model: { name: "m1" },
    modelProviders: { openai: models },
    security: { auth: { selectedType: "openai" } },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
  };
  return {
    agent: "qwen",
    env: {
      QWEN_KEY: "dummy",
      NODE_COMPILE_CACHE: fileURLToPath(new URL("../node_modules/.cache/qwen", import.meta.url)),
    },
    files: { ".qwen/settings.json": JSON.stringify(settings) },
  };
}
