import { type Call, type Server, send, sendUpdate } from "./wire.js";

export type Session = { id: string; cwd: string; servers: Server[]; model?: string; costUsd: number; turns: Set<Turn> };

/** One prompt being played. Nothing here prevents a second answer: a script may ask for one. */
export class Turn {
  readonly text: string;
  answered = false;
  tokens?: { inputTokens: number; outputTokens: number };
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;

  constructor(
    readonly session: Session,
    private readonly call: Call,
  ) {
    this.text = (call.params?.prompt ?? []).flatMap((block) => block.text ?? []).join("\n");
  }

  update(update: object): void {
    sendUpdate(this.session.id, update);
  }

  say(text: string, messageId?: string): void {
    this.update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text }, messageId });
  }

  reply(stopReason: string): void {
    const { tokens } = this;
    const usage = tokens && { ...tokens, totalTokens: tokens.inputTokens + tokens.outputTokens };
    this.answered = true;
    send({ id: this.call.id, result: { stopReason, usage } });
  }

  fail(error: { code: number; message: string; data?: unknown }): void {
    this.answered = true;
    send({ id: this.call.id, error });
  }

  cancel(stopReason: string): void {
    this.controller.abort();
    if (!this.answered) this.reply(stopReason);
  }
}
