// A provider's usage and rate limits.

export { ignoreKnownLimits, knownLimits } from "./known-limits.js";
export { park, parking, promptToContinue, resetOf, unpark } from "./parking.js";
