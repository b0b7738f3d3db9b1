// Stands for fast-string-truncated-width in the command's bundle. Its patterns take a millisecond to make, and a
// command that prints plain ASCII never needs them.
export default (...args) => require("../node_modules/fast-string-truncated-width/dist/index.js").default(...args);
