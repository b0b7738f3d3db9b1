export * from "./classify.js";
export * from "./describe.js";
export * from "./errors.js";
export * from "./failure.js";
export * from "./printable.js";
export * from "./sanitize.js";
export * from "./some-of.js";
