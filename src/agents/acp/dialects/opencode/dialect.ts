import type { Dialect, Launch } from "../../dialect.js";
import { permissionVariable, tightenSession } from "./permissions.js";
import { type Address, reserveAddress, StatusServer } from "./server.js";
import { watchStderr } from "./watch.js";

/** The first release known to write its errors in the format that is read here. */
const OLDEST = "1.18.5";

/** OpenCode holds a prompt while it sleeps out a provider's `retry-after`, and says so only on stderr. */
export async function opencode(launch: Launch): Promise<Dialect> {
  return dialectAt(await reserveAddress(), launch);
}

function dialectAt(address: Address, { context, env, mustAsk, readOnly, ownTools }: Launch): Dialect {
  const server = new StatusServer(context, address);
  return {
    forSession: (launch) => dialectAt(address, launch),
    args: ["--print-logs", "--log-level", "ERROR", ...server.args],
    env: { ...server.env, OPENCODE_PERMISSION: permissionVariable(env.OPENCODE_PERMISSION, mustAsk) },
    privateStderr: true,
    callLimit: 50_000,
    // Two that start at once can race for its database, and another program can take the port.
    isPassing: (stderr) =>
      /Failed query|Failed to execute|service failure|CREATE TABLE|database is locked|EADDRINUSE|ServeError|port \d+/i.test(
        stderr,
      ),
    async prepare(session) {
      const release = session.agent.agentInfo?.version ?? "";
      if (/^1\.\d+\.\d+$/.test(release) && release.localeCompare(OLDEST, "en", { numeric: true }) < 0) {
        context.warn(
          `OpenCode ${release} is too old for its usage limits to be noticed. Upgrade to ${OLDEST} or later.`,
        );
      }
      await tightenSession(server, session, { mustAsk, readOnly, ownTools });
    },
    // Its reply tells the tokens of the turn's last request alone.
    totalsOf: (session) => server.totalsOf(session),
    watch: (turn) => watchStderr(turn, server),
  };
}
