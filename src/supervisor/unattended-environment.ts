import type { AcpAgent } from "../config/agents.js";
import type { Settings } from "../config/settings.js";
import type { Environment } from "../lifecycle/index.js";
import { withoutForgeTokens } from "../system/secrets.js";

/** Work that is to land reaches a forge only through `brood pr`. Copilot may have nothing else to sign in with. */
export function unattendedEnvironment(env: Environment, { dialect }: AcpAgent, { sandbox }: Settings): Environment {
  const signsInWithIt = dialect === "copilot" && !env.COPILOT_GITHUB_TOKEN && !env.COPILOT_PROVIDER_BASE_URL;
  return withoutForgeTokens(env, [...sandbox.env, ...(signsInWithIt ? ["GH_TOKEN", "GITHUB_TOKEN"] : [])]);
}
