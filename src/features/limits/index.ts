// A provider's usage and rate limits.
export { promptToContinue } from "./continue-prompt.js";
export { ignoreKnownLimits, knownLimits } from "./known-limits.js";
export { park, parking, resetOf, unpark } from "./parking.js";
