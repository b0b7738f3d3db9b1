import type { Api } from "../../../supervisor/api.js";
import { connectDaemon, type DaemonOptions } from "../../../supervisor/daemon/client.js";
import { delegationTools, type Tool, type Tools } from "../tools/index.js";
import type { ToolOptions } from "../tools/tool.js";
import { HostRegistry } from "./host-registry.js";

/**
 * Claims this server's inbox, and gives the maker of its tools. Each call has a connection of its own: no idle daemon
 * is kept alive, a call that loses its daemon is not repeated, and the next call finds or starts another.
 */
export function outsideTools(where: DaemonOptions): (options: ToolOptions) => Tools {
  const { BROOD_CHILD_ID: child, BROOD_INBOX: named } = where.env;
  const registry = new HostRegistry(where.home);
  const inbox = child ? undefined : registry.claimInbox(named, where.cwd);
  const outside = { told: new Set<string>() };
  let calls = 0;

  async function connected(work: (api: Api) => Promise<string>): Promise<string> {
    try {
      registry.markCalling(++calls > 0);
      const { api, close } = await connectDaemon(where);
      return await work(api).finally(close);
    } finally {
      registry.markCalling(--calls > 0);
    }
  }

  return (given: ToolOptions): Tools => {
    const options = { ...given, outside };
    const execute =
      (name: keyof Tools): Tool["execute"] =>
      (args, call) =>
        connected(async (api: Api) => {
          const self = child ? { ...(await api.show({ id: child })).child, delegate: true } : undefined;
          call?.signal?.throwIfAborted();
          const tool = delegationTools(api, { ...options, self, inbox: inbox?.() })[name] as Tool;
          return tool.execute(args, call);
        });
    // Describing a tool makes no call.
    const described = Object.entries(delegationTools({} as Api, options));
    return Object.fromEntries(
      described.map(([name, tool]) => [name, { ...tool, execute: execute(name as keyof Tools) }]),
    ) as Tools;
  };
}
