import type { Provider } from "../provider.js";
import { startCodeMode } from "./code-mode.js";
import type { Offline } from "./offline.js";

export async function codex(provider: Provider): Promise<Offline> {
  const config = `
    model_provider = "mock"
    check_for_update_on_startup = false
    analytics.enabled = false
    feedback.enabled = false
    features = { plugins = false, apps = false }

    [model_providers.mock]
    name = "mock"
    base_url = "${await startCodeMode(provider)}/v1"
    wire_api = "responses"
    env_key = "MOCK_API_KEY"
    request_max_retries = 0
    stream_max_retries = 1
  `;
  return { agent: "codex", env: { MOCK_API_KEY: "dummy" }, files: { ".codex/config.toml": config } };
}
