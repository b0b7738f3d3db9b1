import type { z } from "zod";
import type { METHODS } from "./methods/index.js";

export type { Taken } from "./caller.js";
export type { Catalog } from "./catalog.js";
export type { Activity, RunTimes, TimedRun } from "./methods/activity.js";
export type { Checkup, Diagnosis } from "./methods/doctor.js";
export type { Listing, Shown } from "./methods/list.js";
export type { Page } from "./methods/read.js";
export type { Started } from "./methods/spawn.js";
export type { Promoted } from "./methods/wait.js";

type Methods = typeof METHODS;
type AnswerOf<Method> = Method extends { handle(...given: never): infer Answer } ? Awaited<Answer> : never;

export type MethodName = keyof Methods;
export type Requests = { [Name in MethodName]: z.input<Methods[Name]["input"]> };
export type Answers = { [Name in MethodName]: AnswerOf<Methods[Name]> };

/**
 * What one caller can ask of a supervisor, in plain JSON, so that it is the same in a process and over the socket.
 * Every surface is built on it. A method resolves only when what it shows is stored, and rejects with a BroodError
 * or with its signal's reason. When the caller goes away, its foreground children are promoted and what it took
 * without acknowledging returns to its inbox.
 */
export type Api = { [Name in MethodName]: (request: Requests[Name], signal?: AbortSignal) => Promise<Answers[Name]> };

/** The methods that have a route in the dashboard. */
export type PageApi = { [Name in MethodName as Methods[Name]["route"] extends undefined ? never : Name]: Api[Name] };
