// What the layers above build on. The command and the page import single files instead, to load less.

export * from "../failures/index.js";
export * from "./cancellation.js";
export * from "./changes.js";
export * from "./clock.js";
export * from "./decision.js";
export * from "./delivery.js";
export * from "./driver.js";
export * from "./frame.js";
export * from "./halt.js";
export * from "./hooks.js";
export * from "./lifecycle.js";
export { Pacer, paced } from "./pacer.js";
export * from "./promotion.js";
export * from "./prompting.js";
export * from "./records.js";
export * from "./recovery.js";
export * from "./registration.js";
export * from "./release.js";
export * from "./run.js";
export * from "./settlement.js";
export { BEGUN } from "./slots.js";
export * from "./store.js";
export * from "./transcript.js";
export * from "./waiting.js";
