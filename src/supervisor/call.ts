import { z } from "zod";
import type { Call, Core, MethodMaker } from "../features/feature.js";
import type { Caller } from "./caller.js";

/** The parts of an open supervisor. */
export interface Supervisor extends Core {
  /** The names of the agents that are functions of this program. */
  readonly functions: string[];
  /** If this process is killed, a daemon is started for what is to go on. */
  readonly isRestarted: boolean;
}

/** What the supervisor's own methods are carried out with. */
export type OwnCall = Call & Supervisor & { caller: Caller };

export const method: MethodMaker<OwnCall> = (definition) => definition;

/** Whose inbox a caller outside any child speaks for, when it is not its own. */
export const inbox = z.string().min(1).max(200).optional();
