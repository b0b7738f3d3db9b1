/** The environment variable whose random value every process of one tree inherits. */
export const MARKER = "BROOD_MARK";
