import type { DialectName } from "../../../config/agents.js";
import type { Tenant } from "../process-pool.js";

/** What has to be known of an agent before anything of it is loaded or started. */
interface Traits {
  /** What it never tells, so that a budget for that is refused. */
  unmeasured: ("cost" | "tokens")[];
  /** Whether a child can run beside those others in one process. False if it never can. */
  shares: false | ((tenant: Tenant, others: readonly Tenant[]) => boolean);
}

const always = (): boolean => true;

export const TRAITS: Record<DialectName, Traits> = {
  generic: { unmeasured: [], shares: always },
  opencode: {
    unmeasured: [],
    // It keeps MCP servers by directory, so one child would call with another's token.
    shares: (tenant, others) =>
      !others.some(({ cwd, hasMcpServers }) => cwd === tenant.cwd && (hasMcpServers || tenant.hasMcpServers)),
  },
  claude: { unmeasured: [], shares: always },
  codex: { unmeasured: ["cost"], shares: always },
  // Its signs of a failing provider name no session.
  gemini: { unmeasured: ["cost"], shares: false },
};
