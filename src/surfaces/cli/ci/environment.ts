/** A command in a child's shell inherits the step's variables, but it answers to an agent. */
export function isOfChild(): boolean {
  return Boolean(process.env.BROOD_CHILD_ID);
}
