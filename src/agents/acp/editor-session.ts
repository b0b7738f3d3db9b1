import { isDeepStrictEqual } from "node:util";
import type { SessionConfigOption, SessionUpdate } from "@agentclientprotocol/sdk";
import { type RunContext, runFailure, type Turn } from "../../lifecycle/index.js";
import { type Json, listAt, textAt } from "./json.js";
import type { LeasedSession } from "./lease-session.js";
import { refusal } from "./reply.js";
import { type Chosen, chosenValue, offers, SessionOptions, type Value, valuesOf } from "./session-options.js";

/** Where a person's choices are kept from one run to the next. */
export interface Attendant {
  chosen(): Chosen;
  keep(chosen: Chosen): void;
}

/** The `data` of the notices that only an editor has a use for. */
export interface EditorNotice {
  update?: SessionUpdate;
  /** The agent has answered. Its run may go on, waiting for children. */
  turnEnded?: true;
}

type EditorSession = { begin(turn: Turn): Promise<void>; onUpdate(update: Json): void };

const PASSED_ON: unknown[] = ["available_commands_update", "usage_update", "session_info_update"];

/** What an editor needs of a session beyond an ordinary run: its choices are applied, and more is recorded. */
export function editorSession(context: RunContext, leased: LeasedSession, attendant: Attendant): EditorSession {
  const { connection, dialect, handshake } = leased;
  handshake.sessionOptions ??= new SessionOptions(handshake, dialect.modes);
  const { sessionOptions } = handshake;
  const note = (data: EditorNotice): void => context.record({ kind: "notice", data });
  let lastPreview: unknown;

  function noteOptions(): void {
    const { options: configOptions, recorded } = sessionOptions;
    sessionOptions.recorded = configOptions;
    if (!isDeepStrictEqual(configOptions, recorded))
      note({ update: { sessionUpdate: "config_option_update", configOptions } });
  }

  /** A mode that the agent enters by itself takes the place of the person's, or the next turn would undo it. */
  function follow(update: Json): void {
    const before = sessionOptions.mode;
    sessionOptions.updateAll(update);
    const modeId = textAt(update, "currentModeId");
    if (before && modeId !== undefined) sessionOptions.setCurrent(before, modeId);
    const { mode } = sessionOptions;
    if (mode && mode.currentValue !== before?.currentValue)
      attendant.keep({ choices: { [mode.id]: mode.currentValue } });
    noteOptions();
  }

  /** A call's content is otherwise recorded only at its end, and a diff is wanted before it is made. */
  function preview({ toolCallId, status, ...update }: Json): void {
    const data = { toolCallId, content: listAt(update, "content") };
    if (typeof toolCallId !== "string" || status === "completed" || status === "failed") return;
    if (!data.content.some((each) => textAt(each, "type") === "diff") || isDeepStrictEqual(data, lastPreview)) return;
    lastPreview = data;
    context.record({ kind: "tool", data });
  }

  return {
    async begin(turn) {
      leased.used = true;
      await applyChoices(leased, sessionOptions, attendant.chosen());
      context.remember({ model: handshake.model });
      noteOptions();
      if (connection.commands) note({ update: connection.commands as SessionUpdate });
      connection.commands = undefined;
      turn.onSettled(({ state }) => state === "completed" && note({ turnEnded: true }));
    },
    onUpdate(update) {
      const { sessionUpdate } = update;
      if (PASSED_ON.includes(sessionUpdate)) note({ update: update as SessionUpdate });
      else if (sessionUpdate === "config_option_update" || sessionUpdate === "current_mode_update") follow(update);
      else preview(update);
    },
  };
}

/** The model comes first, since what else is offered can depend on it. */
async function applyChoices(leased: LeasedSession, sessionOptions: SessionOptions, chosen: Chosen): Promise<void> {
  const { connection, dialect, handshake } = leased;
  const { agent } = connection.sdk;
  const set = async (option: SessionConfigOption | undefined): Promise<void> => {
    const value = option && wantedOf(option, chosen, dialect.modes);
    if (!option || value === undefined || value === option.currentValue) return;
    const refused = await sessionOptions.set(agent, option, value).catch(refusal);
    if (!refused) return;
    const message = `The agent does not take ${value} for ${option.name}: ${refused.message}`;
    throw runFailure(option.category === "model" ? "model" : "launch", message, "Choose another.");
  };
  const model = () => sessionOptions.options.find(({ category }) => category === "model");
  await set(model());
  for (const { id } of sessionOptions.options) await set(sessionOptions.options.find((option) => option.id === id));
  handshake.model = textAt(model(), "currentValue");

  const mode = sessionOptions.mode?.currentValue;
  if (mode !== sessionOptions.preparedIn)
    await dialect.prepare?.(sessionOptions.session, agent, () => connection.notificationCount);
  sessionOptions.preparedIn = mode;
}

/** A choice that is not on offer is passed over, and a mode that the dialect forbids is left. */
function wantedOf(option: SessionConfigOption, chosen: Chosen, modes: string[] | undefined): Value | undefined {
  const value = chosenValue(option, chosen);
  if (offers(option, value)) return value;
  const forbidden = option.category === "mode" && modes?.includes(`${option.currentValue}`) === false;
  return forbidden ? valuesOf(option)[0]?.value : undefined;
}
