import { classify, type Failure, type FailureKind, providerFailure } from "../../../lifecycle/index.js";
import type { Dialect, Launch, OpenedSession, Watch, WatchedTurn } from "../dialect.js";
import { dig, isRecord, listAt, parseJson, textAt } from "../json.js";
import { watchCompaction } from "../opencode/compaction.js";
import { type Address, type Retry, reserveAddress, StatusServer } from "../opencode/http-client.js";
import { configWith } from "../opencode/instructions.js";
import { type Diagnostic, parseDiagnostic } from "../opencode/log-line.js";
import { watchQuestions } from "../opencode/questions.js";

/** OpenCode holds a prompt while it sleeps out a provider's `retry-after`, and says so only on stderr. */
export default async function opencode(launch: Launch): Promise<Dialect> {
  const dialect = dialectAt(await reserveAddress(), launch);
  return { ...dialect, env: { ...dialect.env, ...configWith(launch.mayShare ? undefined : launch.standing, launch) } };
}

/** The first release known to write its errors in the format that is read here. */
const OLDEST = "1.18.5";

function dialectAt(address: Address, launch: Launch): Dialect {
  const { context, env, mustAsk, readOnly, ownTools, standing, mayShare } = launch;
  const server = new StatusServer(context, address);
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

/** One of OpenCode's permission rules. The last that matches decides. */
interface Rule {
  permission: string;
  pattern: string;
  action: string;
}

/** Under the keys `edit` and `bash` these would replace the user's own rules, denials and all. These match the same. */
const ASK = { "edit*": "ask", "bash*": "ask" };
/** Tools that only look or ask. They and ours keep the rules that they have. */
const HARMLESS = ["read", "glob", "grep", "list", "lsp", "todowrite", "skill", "question", "external_directory"];
/** Its own subagents' permission requests and usage limits never reach us. Children delegate through broodkit. */
const NO_SUBAGENTS: Rule = { permission: "task", pattern: "*", action: "deny" };

/** A request that is rejected ends OpenCode's turn. A tool that is denied is only withheld. */
const NO_CHANGES = ["edit", "bash"].map((permission): Rule => ({ permission, pattern: "*", action: "deny" }));

/** The rules that hold from the start. `tightenSession` then puts the user's denials back on top of them. */
function permissionVariable(inherited: string | undefined, mustAsk: boolean): string {
  // OpenCode, too, ignores a value that is not JSON.
  const rules = parseJson(inherited ?? "{}");
  return JSON.stringify({ ...(isRecord(rules) && rules), ...(mustAsk && ASK), task: "deny" });
}

/**
 * Gives the session rules of its own, which outrank every file: the user's, with each `allow` turned to `ask`.
 * So nothing that the user denies is loosened, and nothing that the user allows gets past our policy.
 */
async function tightenSession(
  server: StatusServer,
  session: OpenedSession,
  { mustAsk, readOnly, ownTools }: Pick<Launch, "mustAsk" | "readOnly" | "ownTools">,
): Promise<void> {
  const mode = listAt(session.response, "configOptions").find((option) => textAt(option, "id") === "mode");
  const name = textAt(mode, "currentValue");
  // Only something that merely speaks OpenCode's dialect has no mode, and that has no such rules.
  if (name === undefined) return;

  const agents = await server.call("GET", "/agent");
  const agent = listAt(agents).find((each) => textAt(each, "name") === name);
  const own = (listAt(agent, "permission") as Rule[]).filter(({ permission }) => !Object.hasOwn(ASK, permission));
  if (own.length === 0) throw new Error(`OpenCode did not tell the permissions of its agent ${name}`);
  const harmless = [...HARMLESS, ...ownTools.map((tool) => `brood_${tool}`)];
  const permission = [...(mustAsk ? asking(own, harmless) : []), ...(readOnly ? NO_CHANGES : []), NO_SUBAGENTS];
  await server.call("PATCH", `/session/${encodeURIComponent(session.id)}`, { permission });
}

function asking(rules: Rule[], harmless: string[]): Rule[] {
  return rules.flatMap((rule) => {
    if (rule.action !== "allow" || harmless.includes(rule.permission)) return [rule];
    const spared = rule.permission === "*" ? harmless.map((permission) => ({ ...rule, permission })) : [];
    return [{ ...rule, action: "ask" }, ...spared];
  });
}

type Verdict = "leave" | "wait" | "settle";

const FATAL: FailureKind[] = ["billing", "auth", "model"];
/** With no tool call between them. OpenCode would go on compacting for ever. */
const MOST_OVERFLOWS = 4;
const TRANSIENT: FailureKind[] = ["rate_limit", "overloaded", "network"];

/** OpenCode logs every failed attempt alike, so a line is parsed, matched to this turn, and then judged. */
function watchStderr(watched: WatchedTurn, server: Pick<StatusServer, "retryOf">): Watch {
  const { turn, session, retries } = watched;
  /** The newest line that is not judged yet, and how far the agent had got when it came. */
  let next: { diagnostic: Diagnostic; progress: number } | undefined;
  let judging = false;
  let overflows = 0;

  /** One look-up at a time, so that a flood of lines opens no flood of connections. */
  const judgeNewest = async (): Promise<void> => {
    judging = true;
    while (next && !turn.result) {
      const { diagnostic, progress } = next;
      next = undefined;
      const retry = await server.retryOf(session, (release) => turn.onSettled(release));
      const failure = failureOf(diagnostic, retry, retries.patience);
      const verdict = judge(diagnostic, retry, retries.patience);
      // Stdout and stderr are read in no fixed order, so an update proves a recovery only if the server agrees.
      const recovered = !retry && retries.progress !== progress;
      if (retries.certain) retries.settle(failure.kind === retries.certain.kind ? failure : retries.certain);
      else if (recovered) continue;
      else if (verdict === "settle") retries.settle(failure);
      else retries.wait(failure, retry?.next);
    }
    judging = false;
  };

  return {
    onNotification(_, params) {
      if (dig(params, "update", "sessionUpdate") === "tool_call") overflows = 0;
    },
    onStderr(line) {
      const diagnostic = parseDiagnostic(line);
      if (!diagnostic || !correlates(diagnostic, watched)) return;
      const verdict = judgeText(diagnostic, retries.patience);
      if (verdict === "leave") {
        if (++overflows >= MOST_OVERFLOWS) retries.settle(failureOf(diagnostic, undefined, retries.patience));
        return;
      }
      retries.latest = failureOf(diagnostic, undefined, retries.patience);
      if (verdict === "settle") retries.certain ??= retries.latest;
      next = { diagnostic, progress: retries.progress };
      if (!judging) void judgeNewest();
    },
  };
}

/** Whether a line is about this turn's own request. */
export function correlates(
  diagnostic: Diagnostic,
  { session, sentAt }: Pick<WatchedTurn, "session" | "sentAt">,
): boolean {
  return diagnostic.session === session && !diagnostic.side && diagnostic.at >= sentAt;
}

/** Whether to leave the failure to OpenCode, wait for its retry, or fail the turn. */
export function judge(diagnostic: Diagnostic, retry: Retry | undefined, patience: number): Verdict {
  const byText = judgeText(diagnostic, patience);
  if (byText) return byText;
  if (retry) return retry.next - diagnostic.at > patience ? "settle" : "wait";
  const { kind, resetAt } = classify(diagnostic.text, diagnostic.at);
  if (resetAt !== undefined) return resetAt - diagnostic.at > patience ? "settle" : "wait";
  return TRANSIENT.includes(kind) ? "wait" : "settle";
}

/** The verdicts that no word from the status server would change. */
function judgeText({ text, at }: Diagnostic, patience: number): Verdict | undefined {
  const { kind, resetAt } = classify(text, at);
  // OpenCode compacts the conversation, or answers with the error, by itself.
  if (kind === "context_overflow") return "leave";
  const shortWait = resetAt !== undefined && resetAt - at <= patience;
  return FATAL.includes(kind) || (kind === "quota" && !shortWait) ? "settle" : undefined;
}

/** A near attempt is only OpenCode's own back-off, and says nothing of when the limit resets. */
function failureOf({ text, at, providerId, modelId }: Diagnostic, retry: Retry | undefined, patience: number): Failure {
  const resetAt = retry && retry.next - at > patience ? retry.next : undefined;
  return providerFailure({ source: "opencode_stderr", text, at, providerId, modelId, resetAt, link: retry?.link });
}
