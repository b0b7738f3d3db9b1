import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import { userFolder } from "../../../config/home.js";
import type { Dialect, Launch } from "../dialect.js";
import { listAt } from "../json.js";
import { watchCompaction } from "../opencode/compaction.js";
import { type Address, HOST, OpenCodeServer, reserveAddress } from "../opencode/http-client.js";
import { permissionVariable, tightenSession } from "../opencode/permissions.js";
import { watchStderr } from "../opencode/provider-errors.js";
import { watchQuestions } from "../opencode/questions.js";
import { scratchFolder } from "../scratch-folder.js";

/** OpenCode holds a prompt while it sleeps out a provider's `retry-after`, and says so only on stderr. */
export default async function opencode(launch: Launch): Promise<Dialect> {
  const dialect = dialectAt(await reserveAddress(), launch);
  const env = { ...dialect.env, ...configWith(launch.mayShare ? undefined : launch.standing, launch) };
  return { ...dialect, env, database: databaseOf(launch) };
}

/** Of two processes that create its tables at once, one dies. */
function databaseOf({ env }: Launch): Dialect["database"] {
  const folder = join(env.XDG_DATA_HOME || join(userFolder(env), ".local", "share"), "opencode");
  return { folder, exists: existsSync(folder) && readdirSync(folder).some((name) => name.endsWith(".db")) };
}

/** The first release known to write its errors in the format that opencode/log-line.ts reads. */
const OLDEST = "1.18.5";

/**
 * Another OpenCode can race it for its database, and another program can take the port. Of a long query that failed,
 * the end of stderr has only the last lines and `params:`.
 */
const RACED =
  /Failed query|\bparams:|Failed to execute|service failure|CREATE TABLE|database is locked|EADDRINUSE|ServeError|port \d+/i;

function dialectAt(address: Address, launch: Launch): Dialect {
  const { context, env, mustAsk, standing, mayShare } = launch;
  const server = new OpenCodeServer(context, address);

  return {
    forSession: (later) => dialectAt(address, later),
    args: ["--print-logs", "--log-level", "ERROR", "--hostname", HOST, "--port", String(address.port)],
    env: {
      OPENCODE_SERVER_PASSWORD: address.password,
      OPENCODE_PERMISSION: permissionVariable(env.OPENCODE_PERMISSION, mustAsk),
    },
    privateStderr: true,
    callLimit: 50_000,

    isTransient: (stderr) => RACED.test(stderr),
    async prepare(session) {
      const release = session.agent.agentInfo?.version ?? "";
      const isOld = /^1\.\d+\.\d+$/.test(release) && release.localeCompare(OLDEST, "en", { numeric: true }) < 0;
      const warning = `OpenCode ${release} is too old for its usage limits to be noticed. Upgrade to ${OLDEST} or later.`;
      if (isOld) context.warn(warning);
      await tightenSession(server, session, launch);
    },
    // Its reply tells the tokens of the turn's last request alone.
    totalsOf: (session) => server.totalsOf(session),
    watch(turn) {
      const stderr = watchStderr(turn, server);
      const noteQuestion = watchQuestions(turn, server, context.clock);
      // A file of instructions would reach every session of a shared process, so there they are told again.
      const reminder = mayShare ? standing : undefined;
      return {
        ...stderr,
        onNotification(method, params) {
          stderr.onNotification?.(method, params);
          noteQuestion(params.update);
        },
        revise: watchCompaction(server, turn.session, reminder),
      };
    },
  };
}

const FOLDER_PREFIX = "brood-opencode-";

/**
 * The user's OPENCODE_CONFIG_CONTENT, with a file of `instructions` that lasts as long as the process. OpenCode puts
 * that into every request of every session. The file of an agent above, which came with the environment, is left out.
 */
function configWith(instructions: string | undefined, { env, scope }: Launch): Record<string, string> {
  const config = env.OPENCODE_CONFIG_CONTENT || "{}";
  const inherited = listAt(parse(config), "instructions");
  const files = inherited.filter((file) => !String(file).includes(`/${FOLDER_PREFIX}`));
  if (!instructions && files.length === inherited.length) return {};
  if (instructions) {
    const file = join(scratchFolder(scope, FOLDER_PREFIX), "instructions.md");
    writeFileSync(file, instructions);
    files.push(file);
  }
  return { OPENCODE_CONFIG_CONTENT: applyEdits(config, modify(config, ["instructions"], files, {})) };
}
