import { validate } from "../config/validate.js";
import type { Api } from "./api.js";
import { type Call, Caller, type Who } from "./caller.js";
import { methods } from "./methods/index.js";
import { type Method, requests } from "./requests.js";
import type { Supervisor } from "./supervisor.js";

/** A caller's way in. Each request is validated first, and each answer waits until what it shows is stored. */
export class Guest {
  readonly api: Api;
  readonly #caller: Caller;

  constructor(supervisor: Supervisor, who: Who) {
    const caller = new Caller(supervisor.life, who);
    const serve = (name: Method) => (request: unknown, callSignal?: AbortSignal) =>
      caller.call(callSignal, async (signal) => {
        const method = methods[name] as (call: Call, request: unknown) => Promise<unknown>;
        const answer = await method({ ...supervisor, caller, signal }, validate(requests[name], request));
        await supervisor.life.store.saved();
        return answer;
      });
    const names = Object.keys(requests) as Method[];
    this.api = Object.fromEntries(names.map((name) => [name, serve(name)])) as unknown as Api;
    this.#caller = caller;
  }

  /** Resolves once the calls that can finish have done so, and made the calls that follow from them. */
  quiet(): Promise<void> {
    return this.#caller.quiet();
  }

  leave(): void {
    this.#caller.leave();
  }
}
