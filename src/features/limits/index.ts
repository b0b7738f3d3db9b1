// A provider's usage and rate limits.

export { ignoreKnownLimits, knownLimits } from "./known-limits.js";
export { isLimit, park, parkAtLimit, parking, promptToContinue, resetOf, unpark } from "./parking.js";
