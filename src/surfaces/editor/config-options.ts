import type { SessionConfigOption, SessionModeState, SessionUpdate } from "@agentclientprotocol/sdk";
import { type Chosen, chosenValue, offers, type Value, valuesOf } from "../../agents/acp/session-options.js";
import { BroodError, someOf } from "../../lifecycle/index.js";

/** The models, modes and other options of a session's agent, as the editor is to show them. */
export class ConfigOptions {
  #options: SessionConfigOption[] = [];

  get mode(): SessionConfigOption | undefined {
    return this.#options.find(({ category }) => category === "mode");
  }

  /** The modes are given twice, for editors that know no options. */
  get state(): { configOptions: SessionConfigOption[]; modes?: SessionModeState } {
    const { mode } = this;
    const configOptions = this.#options;
    if (!mode) return { configOptions };
    const availableModes = valuesOf(mode).map(({ value: id, name, description }) => ({ id, name, description }));
    return { configOptions, modes: { currentModeId: `${mode.currentValue}`, availableModes } };
  }

  /** Takes the options as the agent now has them. Gives the update for a change of mode, if there is one. */
  replace(options: SessionConfigOption[]): SessionUpdate[] {
    const before = this.mode?.currentValue;
    this.#options = options;
    const now = this.mode?.currentValue;
    return before && now && now !== before ? [{ sessionUpdate: "current_mode_update", currentModeId: `${now}` }] : [];
  }

  /** Throws unless it is on offer. */
  choice(id: string, value: Value): Chosen {
    const option = this.#options.find((each) => each.id === id);
    if (!option) throw new BroodError("usage", `The agent has no option ${id}.`);
    if (offers(option, value))
      return option.category === "model" ? { model: `${value}` } : { choices: { [id]: value } };
    const offered = option.type === "boolean" ? ["true", "false"] : valuesOf(option).map((each) => each.value);
    throw new BroodError("usage", `${option.name} cannot be ${value}. Choose from ${someOf(offered, 12)}.`);
  }

  /** A choice shows at once, though it reaches the agent with its next turn. */
  show(chosen: Chosen): void {
    this.#options = this.#options.map((option) => {
      const currentValue = chosenValue(option, chosen);
      return offers(option, currentValue) ? ({ ...option, currentValue } as SessionConfigOption) : option;
    });
  }
}
