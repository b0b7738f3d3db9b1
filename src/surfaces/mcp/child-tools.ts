import type { ChildTools } from "../../supervisor/open-session.js";
import { callLimitOf, delegationTools } from "./tools/index.js";

/** What a supervisor is handed, to give its children the MCP server `brood`. */
export const childTools: ChildTools = {
  toolsFor: (api, self, { agents, promoteAfter }, callLimit) =>
    delegationTools(api, { agents, self, promoteAfter: callLimitOf(promoteAfter, callLimit) }),
  openServer: async () => (await import("./http-server.js")).openToolServer(),
};
