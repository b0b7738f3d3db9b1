// How a project is set up and tested, as far as its own files tell.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { readRegularFile } from "./regular-file.js";
import { decodeText } from "./text-file.js";

interface Toolchain {
  name: string;
  setup?: string;
  check?: string;
  /** The caches that it writes, which a sandbox has to leave open. None is a folder of programs on the PATH. */
  write: string[];
}

/** Gives the text of one of the project's files, or nothing if there is none. */
type Read = (name: string) => string | undefined;

/** A Makefile counts only where nothing else gives a check, since it mostly wraps the others. */
export function toolchainsIn(folder: string): Toolchain[] {
  const read: Read = (name) =>
    existsSync(join(folder, name)) ? decodeText(readRegularFile(join(folder, name), 100)) : undefined;
  const found = [javascript, python, rust, go].flatMap((detect) => detect(read) ?? []);
  return found.some(({ check }) => check) ? found : [...found, ...make(read)];
}

function javascript(read: Read): Toolchain | undefined {
  const text = read("package.json");
  if (text === undefined) return undefined;
  const { scripts, packageManager = "", dependencies, devDependencies, workspaces } = Object(parse(text));
  const hasTests = typeof scripts?.test === "string" && !scripts.test.includes("no test specified");
  const uses = (name: string, lock: string): boolean =>
    `${packageManager}`.startsWith(`${name}@`) || (!packageManager && read(lock) !== undefined);
  const withTests = (name: string, setup: string | undefined, write: string[]): Toolchain => ({
    name,
    setup,
    check: hasTests ? `${name} test` : undefined,
    write,
  });

  if (uses("pnpm", "pnpm-lock.yaml"))
    return withTests("pnpm", "pnpm install --frozen-lockfile", [
      "~/.local/share/pnpm/store",
      "~/.cache/pnpm",
      "~/.local/state/pnpm",
    ]);
  if (uses("yarn", "yarn.lock")) {
    const isClassic = !read("yarn.lock")?.includes("__metadata:") && !/^yarn@[2-9]/.test(packageManager);
    return withTests("yarn", `yarn install ${isClassic ? "--frozen-lockfile" : "--immutable"}`, [
      isClassic ? "~/.cache/yarn" : "~/.yarn/berry",
    ]);
  }
  const isLocked = (read("package-lock.json") ?? read("npm-shrinkwrap.json")) !== undefined;
  const needsPackages = Object.keys({ ...dependencies, ...devDependencies, ...workspaces }).length > 0;
  return withTests("npm", isLocked ? "npm ci" : needsPackages ? "npm install --no-package-lock" : undefined, [
    "~/.npm",
  ]);
}

function python(read: Read): Toolchain | undefined {
  const [project = "", ofUv, ofPoetry] = ["pyproject.toml", "uv.lock", "poetry.lock"].map(read);
  const runner =
    /\bpytest\b/.test(project + (ofUv ?? ofPoetry ?? "")) || read("pytest.ini") ? "pytest" : "python -m unittest";
  if (ofUv !== undefined || (!ofPoetry && project.includes("[tool.uv")))
    return {
      name: "uv",
      setup: `uv sync --all-extras${ofUv ? " --locked" : ""}`,
      check: `uv run ${runner}`,
      write: ["~/.cache/uv"],
    };
  if (ofPoetry === undefined && !project.includes("[tool.poetry")) return undefined;
  // Poetry would otherwise leave a virtualenv in its cache for every worktree.
  const setup = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install";
  return {
    name: "Poetry",
    setup,
    check: `poetry run ${runner}`,
    write: ["~/.cache/pypoetry/cache", "~/.cache/pypoetry/artifacts"],
  };
}

function rust(read: Read): Toolchain | undefined {
  const manifest = read("Cargo.toml");
  if (manifest === undefined) return undefined;
  const check = `cargo test${/^\[workspace\]/m.test(manifest) ? " --workspace" : ""}`;
  return { name: "Cargo", check, write: ["~/.cargo/registry", "~/.cargo/git"] };
}

function go(read: Read): Toolchain | undefined {
  return read("go.mod") === undefined
    ? undefined
    : { name: "Go", check: "go test ./...", write: ["~/go/pkg", "~/.cache/go-build"] };
}

function make(read: Read): Toolchain[] {
  const rules = read("GNUmakefile") ?? read("Makefile") ?? read("makefile") ?? "";
  const target = ["test", "check", "tests"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(rules));
  return target ? [{ name: "Make", check: `make ${target}`, write: [] }] : [];
}
