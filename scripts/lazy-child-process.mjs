// Stands for node:child_process in the command's bundle. Commander loads that as it starts, and with it a dozen of
// Node's own modules, though most commands start no process.
const load = () => process.getBuiltinModule("node:child_process");

export const spawn = (...args) => load().spawn(...args);
export const spawnSync = (...args) => load().spawnSync(...args);
