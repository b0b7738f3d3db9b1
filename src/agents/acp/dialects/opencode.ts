import type { Dialect, Launch } from "../dialect.js";
import { watchCompaction } from "../opencode/compaction.js";
import { type Address, OpenCodeServer, reserveAddress } from "../opencode/http-client.js";
import { configWith } from "../opencode/instructions.js";
import { permissionVariable, tightenSession } from "../opencode/permissions.js";
import { watchStderr } from "../opencode/provider-errors.js";
import { watchQuestions } from "../opencode/questions.js";

/** OpenCode holds a prompt while it sleeps out a provider's `retry-after`, and says so only on stderr. */
export default async function opencode(launch: Launch): Promise<Dialect> {
  const dialect = dialectAt(await reserveAddress(), launch);
  return { ...dialect, env: { ...dialect.env, ...configWith(launch.mayShare ? undefined : launch.standing, launch) } };
}

/** The first release known to write its errors in the format that opencode/log-line.ts reads. */
const OLDEST = "1.18.5";

function dialectAt(address: Address, launch: Launch): Dialect {
  const { context, env, mustAsk, readOnly, ownTools, standing, mayShare } = launch;
  const server = new OpenCodeServer(context, address);
  /** A file of instructions would reach every session of a shared process, so there they are told again. */
  const remind = async (session: string, message: string): Promise<void> => {
    if (!mayShare || !standing || (await server.addText(session, message, standing))) return;
    context.warn("OpenCode compacted its context, and could not be given its instructions again.");
  };
  return {
    forSession: (later) => dialectAt(address, later),
    args: ["--print-logs", "--log-level", "ERROR", ...server.args],
    env: { ...server.env, OPENCODE_PERMISSION: permissionVariable(env.OPENCODE_PERMISSION, mustAsk) },
    privateStderr: true,
    callLimit: 50_000,
    // Two that start at once can race for its database, and another program can take the port.
    isTransient: (stderr) =>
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
    watch(turn) {
      const stderr = watchStderr(turn, server);
      const noteQuestion = watchQuestions(turn, server, context.clock);
      return {
        ...stderr,
        onNotification(method, params) {
          stderr.onNotification?.(method, params);
          noteQuestion(params.update);
        },
        revise: watchCompaction(
          context,
          (id) => server.messageOf(turn.session, id),
          (first) => remind(turn.session, first),
        ),
      };
    },
  };
}
