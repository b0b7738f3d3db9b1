// What the layers above build on.
export * from "./branch-names.js";
export { catchUp } from "./catch-up.js";
export { type Change, changeIn, readChange, rewriteChange, withFrozenChange } from "./change.js";
export { makeWorktree, removeWorktree } from "./checkout.js";
export { removeStaleLocks } from "./clear.js";
export * from "./diff.js";
export * from "./enter.js";
export { environmentIn } from "./environment.js";
export { includedTexts, isDotenv } from "./included.js";
export * from "./old-tips.js";
export * from "./plan.js";
export { relink, relocate } from "./relocate.js";
export * from "./removal.js";
export * from "./scratch.js";
export { type IsInput, moveWorktree, watchSetup } from "./setup-inputs.js";
export { snapshot } from "./snapshot.js";
export { moveWorkToBranch } from "./work-to-branch.js";
export * from "./worktree.js";
