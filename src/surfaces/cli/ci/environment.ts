/** Whether a CI service says that it runs this command. */
export function isCi({ CI, GITHUB_ACTIONS }: NodeJS.ProcessEnv = process.env): boolean {
  return [CI, GITHUB_ACTIONS].some((value = "") => !/^(?:|0|false)$/i.test(value));
}

/** A command in a child's shell inherits the step's variables, but it answers to an agent. */
export function isOfChild(): boolean {
  return Boolean(process.env.BROOD_CHILD_ID);
}
