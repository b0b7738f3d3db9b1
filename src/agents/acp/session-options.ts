import type { ClientContext, SessionConfigOption, SessionConfigSelectOption } from "@agentclientprotocol/sdk";
import { RequestError } from "@agentclientprotocol/sdk";
import { runFailure } from "../../lifecycle/index.js";
import type { OpenedSession } from "./dialect.js";
import { dig, isRecord, type Json, listAt, textAt } from "./json.js";
import { refusal } from "./reply.js";

export type Value = string | boolean;

/** What a person has chosen: the model, and the rest by the id of its option. */
export interface Chosen {
  model?: string;
  choices?: Record<string, Value>;
}

/** A session's model, mode and other options as they stand, in one form whichever way its agent tells them. */
export class SessionOptions {
  /** The mode for which the dialect last readied the session. */
  preparedIn: Value | undefined;
  /** The options as the transcript last had them. */
  recorded: SessionConfigOption[] | undefined;
  #response: Json;

  /** `modes` are the only ones to offer, if not all are. */
  constructor(
    private readonly opened: OpenedSession,
    private readonly modes: string[] | undefined,
  ) {
    this.#response = isRecord(opened.response) ? opened.response : {};
    this.preparedIn = this.mode?.currentValue;
  }

  get session(): OpenedSession {
    return { ...this.opened, response: this.#response };
  }

  get mode(): SessionConfigOption | undefined {
    return this.options.find(({ category }) => category === "mode");
  }

  get options(): SessionConfigOption[] {
    const own = this.#own.map((option) =>
      ["model", "mode"].includes(option.id) ? { ...option, category: option.id } : option,
    );
    const listed = [...selector(this.#response, "Model", "modelId"), ...selector(this.#response, "Mode", "id")];
    const older = listed.filter((option) => !own.some(({ category }) => category === option.category));
    return [...own, ...older].map((option) =>
      option.type === "select" && option.category === "mode" && this.modes
        ? { ...option, options: this.modes.flatMap((mode) => valuesOf(option).filter(({ value }) => value === mode)) }
        : option,
    );
  }

  async set(agent: ClientContext, option: SessionConfigOption, value: Value): Promise<void> {
    const sessionId = this.opened.id;
    if (this.#own.some(({ id }) => id === option.id)) {
      const typed = typeof value === "boolean" ? { type: "boolean" as const, value } : { value };
      this.updateAll(await agent.request("session/set_config_option", { sessionId, configId: option.id, ...typed }));
    } else if (option.category === "mode") await agent.request("session/set_mode", { sessionId, modeId: `${value}` });
    else await agent.request("session/set_model", { sessionId, modelId: value });
    this.setCurrent(option, value);
  }

  /** Takes in an answer or an update that lists the options anew. */
  updateAll(told: unknown): void {
    const configOptions = dig(told, "configOptions");
    if (Array.isArray(configOptions)) this.#response = { ...this.#response, configOptions };
    if (this.mode) this.setCurrent(this.mode, this.mode.currentValue);
  }

  setCurrent({ id, category }: SessionConfigOption, currentValue: Value): void {
    const { models, modes } = this.#response;
    this.#response = {
      ...this.#response,
      configOptions: this.#own.map((option) => (option.id === id ? { ...option, currentValue } : option)),
      ...(category === "model" && isRecord(models) && { models: { ...models, currentModelId: currentValue } }),
      ...(category === "mode" && isRecord(modes) && { modes: { ...modes, currentModeId: currentValue } }),
    };
  }

  get #own(): SessionConfigOption[] {
    return listAt(this.#response, "configOptions").filter((each) => textAt(each, "id")) as SessionConfigOption[];
  }
}

export function currentMode({ response }: OpenedSession): string | undefined {
  return textAt(response, "modes", "currentModeId");
}

/** Leaves a mode for "default", in which the agent asks first. A refusal fails the launch, and names it as `who`. */
export async function leaveMode(opened: OpenedSession, agent: ClientContext, who: string, hint: string): Promise<void> {
  const answer = await agent.request("session/set_mode", { sessionId: opened.id, modeId: "default" }).catch(refusal);
  if (!(answer instanceof RequestError)) return;
  const message = `${who} would not leave the mode ${currentMode(opened)} for one in which it asks: ${answer.message}`;
  throw runFailure("launch", message, hint);
}

/** Whether or not they are in groups. */
export function valuesOf(option: unknown): SessionConfigSelectOption[] {
  const all = listAt(option, "options").flatMap((each) => [each, ...listAt(each, "options")]);
  return all.filter((each) => textAt(each, "value") !== undefined) as SessionConfigSelectOption[];
}

export function offers(option: SessionConfigOption, value: Value | undefined): value is Value {
  return option.type === "boolean" ? typeof value === "boolean" : valuesOf(option).some((each) => each.value === value);
}

export function chosenValue({ id, category }: SessionConfigOption, { model, choices }: Chosen): Value | undefined {
  return category === "model" ? model : choices?.[id];
}

/** From the lists of models and modes that the protocol had before it had options. */
function selector(response: Json, name: "Model" | "Mode", key: string): SessionConfigOption[] {
  const id = name.toLowerCase();
  const state = response[`${id}s`];
  const currentValue = textAt(state, `current${name}Id`);
  const options = listAt(state, `available${name}s`).flatMap((each) => {
    const value = textAt(each, key);
    return value ? { value, name: textAt(each, "name") ?? value, description: textAt(each, "description") } : [];
  });
  return currentValue === undefined ? [] : [{ type: "select", id, name, category: id, currentValue, options }];
}
