import type { DialectName } from "../../../config/agents.js";
import type { Need, Tenant } from "../pool.js";

/** Whether a child of each agent can run beside others in one process. */
export function sharing(dialect: DialectName, tenant: Tenant): Need["share"] {
  // Gemini's signs of a failing provider name no session.
  if (dialect === "gemini") return false;
  if (dialect !== "opencode") return () => true;
  // OpenCode keeps MCP servers by directory, so one child would call with another's token.
  return (others) =>
    !others.some(({ cwd, hasMcpServers }) => cwd === tenant.cwd && (hasMcpServers || tenant.hasMcpServers));
}
