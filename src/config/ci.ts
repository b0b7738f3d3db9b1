import type { Environment } from "../lifecycle/driver.js";

/** Whether a CI service says that it runs this program. */
export function isCi({ CI, GITHUB_ACTIONS }: Environment): boolean {
  return [CI, GITHUB_ACTIONS].some((value = "") => !/^(?:|0|false|no|off)$/i.test(value));
}
