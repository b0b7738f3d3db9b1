import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";

/**
 * Runs one of our bundles with the code that V8 compiled for it the last time, and gives its exports. A cache holds
 * only the functions that were called, so each `use` of a bundle has its own.
 */
export function loadBundle(bundle: string, use: string, require: NodeJS.Require): unknown {
  const { source, stamp } = readBundle(bundle);
  // A cache is code, so it lies beside the bundle, where only those who could change that can write. V8 does not tell
  // one Node's code from another's, so the name does.
  const cache = join(dirname(bundle), `${use}-${process.version}-${process.platform}-${process.arch}.cache`);
  const cachedData = readCache(cache, stamp);
  const script = new Script(source, { filename: bundle, cachedData });
  if (!cachedData || script.cachedDataRejected) process.once("exit", () => writeCache(cache, stamp, script));
  const module = { exports: {} };
  script.runInThisContext()(require, bundle, module);
  return module.exports;
}

/** V8 takes any source of the same length for the same, so a cache begins with the stamp of the file that it is for. */
function readBundle(bundle: string): { source: string; stamp: Buffer } {
  const file = openSync(bundle, "r");
  const { ino, size, ctimeMs } = fstatSync(file);
  const source = readFileSync(file, "utf8");
  closeSync(file);
  // V8 would copy data that does not begin at a multiple of eight bytes.
  return { source, stamp: Buffer.from(Float64Array.of(ino, size, ctimeMs).buffer) };
}

function readCache(cache: string, stamp: Buffer): Buffer | undefined {
  const stored = attempt(() => readFileSync(cache));
  return stored?.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
}

/** V8 does not look for damage, so the file appears whole or not at all, whoever else is starting. */
function writeCache(cache: string, stamp: Buffer, script: Script): void {
  const draft = `${cache}.${Math.random()}.cache`;
  attempt(() => {
    accessSync(dirname(cache), constants.W_OK);
    writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]), { flag: "wx", mode: 0o644, flush: true });
    renameSync(draft, cache);
  });
  attempt(() => rmSync(draft, { force: true }));
}

/** Without a cache, as in a read-only install, the program only starts a little later. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
