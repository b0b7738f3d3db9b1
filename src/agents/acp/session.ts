import { pathToFileURL } from "node:url";
import type { AgentCapabilities, ContentBlock } from "@agentclientprotocol/sdk";
import { isStock } from "../../config/agents.js";
import { knownAgent } from "../../config/known-agents.js";
import type { Message, RunContext, Session } from "../../lifecycle/index.js";
import { type Attachment, runFailure } from "../../lifecycle/index.js";
import { digest } from "../digest/digest.js";
import { recent } from "../digest/recent.js";
import { hasPrice } from "../prices.js";
import { isSlashCommand } from "../slash-command.js";
import { type Attendant, editorSession } from "./editor-session.js";
import type { Handshake } from "./handshake.js";
import { dig } from "./json.js";
import { type LeaseOptions, leaseSession } from "./lease-session.js";
import { Leftovers } from "./leftovers.js";
import { type Conversation, runTurn } from "./turn.js";
import { Meter, NO_USAGE, type Totals } from "./usage-meter.js";

const BRIEFING =
  "You are working for a parent that sees none of this conversation. " +
  "Your last message is all that it gets, so end with your whole result.";
const STANDING = "These instructions came with your first task. They hold for all of your work:";

export interface AcpOptions extends Pick<Conversation, "patience" | "stallTimeout" | "ask" | "askUser">, LeaseOptions {
  /** Standing orders, given at the start of a session. */
  instructions: string;
  /** The memory of the child that this one is a fork of, if the agent's own session can serve for that. */
  forkOf?: unknown;
  /** Present if a person converses with it in an editor. */
  attendant?: Attendant;
}

/** What is kept with a child from one session to the next. */
export interface Memory {
  session: string;
  totals: Totals;
  /** The known agent whose own program can find the session. */
  vendor?: string;
}

/** Gives an ACP agent the child's conversation: its own session if it can, else our transcript. */
export async function acpSession(context: RunContext, options: AcpOptions): Promise<Session> {
  const own = context.child.memory as Memory | undefined;
  const earlier = own ?? (options.forkOf as Memory | undefined);
  const standing = standingOf(context, options.instructions);
  const source = earlier && { session: earlier.session, fork: !own };
  const leased = await leaseSession(context, { ...options, standing, earlier: source });
  const { connection, dialect, handshake } = leased;

  const vendor = isStock(options.agent) && { vendor: options.agent.dialect };
  const memory = (): Memory => ({ session: handshake.id, totals: meter.totals, ...vendor });
  const remember = (): void => context.remember({ memory: memory(), model: handshake.model });
  const told = { ...NO_USAGE, ...(handshake.restored && earlier?.totals) };
  // A fork's totals may or may not begin at its source's, and what the source spent is not the fork's.
  const atFork = handshake.restored === "forked" ? await dialect.totalsOf?.(handshake.id) : undefined;
  const before = { ...told, ...atFork, costUsd: Math.max(told.costUsd, atFork?.costUsd ?? 0) };
  const pricedBy = knownAgent(options.agent.dialect)?.pricedBy;
  const meter: Meter = new Meter(before, {
    spend(spent) {
      remember();
      context.spend(spent);
    },
    model: () => handshake.model,
    tellsNoCost: pricedBy !== undefined,
  });
  const editor = options.attendant && editorSession(context, leased, options.attendant);

  const leftovers = new Leftovers(connection.tree, options.agent.dialect !== "generic", options.confine !== undefined);
  let completed = false;
  // Released before the process is. A turn that was stopped is expected to lose its commands.
  context.scope.defer(() => {
    if (completed) leftovers.warn(context, { warm: options.keepFor() > 0, shared: options.share !== undefined });
  });
  const answeredBy = (model: string): void => {
    if (model === handshake.model) return;
    handshake.model = model;
    remember();
  };
  const observers = { meter, leftovers, answeredBy, onEditorUpdate: editor?.onUpdate };
  const conversation: Conversation = { ...options, ...observers, context, connection, dialect, session: handshake.id };
  const takesSteering = dig(handshake.agent, "_meta", "steering", "supported") === true;
  let prompted = false;

  return {
    get alive() {
      return connection.alive;
    },
    async prompt(turn, { text, attachments }) {
      if (editor) {
        await editor.begin(turn);
        // An editor opens its session with a turn that says nothing.
        if (text === "") turn.settle({ state: "completed" });
        if (turn.result) return;
      }
      if (pricedBy === "session" && !hasPrice(handshake.model)) {
        context.remember({ memory: prompted ? memory() : own, model: handshake.model });
        context.spend({ unmeasured: ["cost"], foreseen: true });
        if (turn.result) return;
      }
      const files = attachments.map((file) => attachmentBlock(file, handshake.agent.agentCapabilities ?? {}));
      const texts = prompted ? [text] : firstPrompt(context, handshake, options.instructions, text);
      // Only a session that has had a prompt is worth resuming.
      if (!prompted) remember();
      prompted = true;
      leased.used = true;
      turn.onSettled(({ state }) => {
        completed = state === "completed";
      });
      return runTurn(conversation, turn, [...texts.map(textBlock), ...files]);
    },
    ...(takesSteering && { steer: (text: string) => steer(conversation, text) }),
  };
}

/** What the first prompt tells besides the task, for an agent that can keep it where no compaction reaches. */
function standingOf({ child }: RunContext, instructions: string): string | undefined {
  const parts = [instructions, child.spec.inPerson ? "" : BRIEFING].filter(Boolean);
  return parts.length > 0 ? [STANDING, ...parts].join("\n\n") : undefined;
}

/** A session's first prompt. Where there is a past, the task comes last. A slash command must stand alone. */
function firstPrompt(context: RunContext, { restored }: Handshake, instructions: string, text: string): string[] {
  if (restored === "resumed") return [text];
  const before = (...parts: string[]): string[] => parts.filter(Boolean).map((part) => `${part}\n\n`);
  const briefing = context.child.spec.inPerson ? "" : BRIEFING;
  if (restored === "forked") return [...before(briefing, instructions), text];

  const history = recent(context.history());
  const lost = context.child.memory !== undefined;
  if (lost) context.warn("The agent could not resume its own session, so its context was rebuilt from the transcript.");
  const isPast = ({ kind, child, text: said = "" }: Message): boolean =>
    child !== context.child.id || (kind === "prompt" && !text.includes(said));
  if (lost || history.some(isPast)) return [...before(digest(history, context.child.id), briefing, instructions), text];
  return [...before(instructions), text, ...(!briefing || isSlashCommand(text) ? [] : [`\n\n${briefing}\n\n`])];
}

/** Without `promptRequired`, an agent whose turn has just ended would start one that nobody hears the end of. */
async function steer({ connection, session, context }: Conversation, text: string): Promise<boolean> {
  const steering = { idleBehavior: "promptRequired" };
  const params = { sessionId: session, prompt: [textBlock(text)], _meta: { steering } };
  context.endMessage();
  const response = await connection.sdk.agent.request("_session/steering", params).catch(() => undefined);
  return dig(response, "outcome") === "injected";
}

function textBlock(text: string): ContentBlock {
  return { type: "text", text };
}

/** Every agent takes a link to a file, so only an image can be refused. */
function attachmentBlock(file: Attachment, can: AgentCapabilities): ContentBlock {
  const { path, uri = pathToFileURL(path).href, mimeType, text, base64 } = file;
  if (mimeType.startsWith("image/") && base64 !== undefined) {
    if (can.promptCapabilities?.image) return { type: "image", mimeType, data: base64 };
    const message = `The agent takes no images, so it was not given ${path} or the prompt.`;
    throw runFailure("launch", message, "Leave out --attach, or use another agent.");
  }
  const content = text === undefined ? base64 !== undefined && { blob: base64 } : { text };
  if (!content || !can.promptCapabilities?.embeddedContext) return { type: "resource_link", name: path, uri, mimeType };
  return { type: "resource", resource: { uri, mimeType, ...content } };
}
