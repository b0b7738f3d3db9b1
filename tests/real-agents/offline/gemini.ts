import type { Provider } from "../provider.js";
import type { Offline } from "./offline.js";

export function gemini(provider: Provider): Offline {
  const settings = {
    model: { name: "gemini-2.5-pro" },
    security: { auth: { selectedType: "gemini-api-key" } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
  };
  return {
    agent: "gemini",
    env: { GOOGLE_GEMINI_BASE_URL: provider.url, GEMINI_API_KEY: "dummy" },
    files: { ".gemini/settings.json": JSON.stringify(settings) },
    trusting: (project) => ({ ".gemini/trustedFolders.json": JSON.stringify({ [project]: "TRUST_FOLDER" }) }),
  };
}
