// `pip install -e` and its kin make Python import a project from the folder that it was installed from.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BroodError, type Environment } from "../lifecycle/index.js";
import { readIfFile } from "../system/no-follow.js";
import { isInside, realPath } from "../system/paths.js";

/** In the import hooks of setuptools and of the editables package: a module's name, and where that is. */
const MAPPED_MODULE = /['"]([\w.]+)['"][:,] ['"](\/[^'"]+)['"]/g;
const IMPORT_HOOK = /^(?:__editable__.*_finder|_editable_impl_.*)\.py$/;

/** The folders of the checkout at `top` from which the Pythons of this environment import. */
export function editableInstalls(env: Environment, top: string): string[] {
  const onPath = (env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  const prefixes = [env.VIRTUAL_ENV, env.CONDA_PREFIX, ...onPath.map(dirname)].flatMap((prefix) => prefix || []);
  const folders = [...new Set(prefixes)].flatMap(sitePackagesOf).flatMap((site) => importedBy(site, top));
  return [...new Set(folders)];
}

function sitePackagesOf(prefix: string): string[] {
  const versions = namesIn(join(prefix, "lib")).filter((name) => /^(?:python|pypy)\d/.test(name));
  return versions.map((version) => join(prefix, "lib", version, "site-packages"));
}

function importedBy(site: string, top: string): string[] {
  const isInCheckout = (path: string): boolean => path.startsWith("/") && isInside(realPath(path), top);
  return namesIn(site).flatMap((name) => {
    if (!name.endsWith(".pth") && !IMPORT_HOOK.test(name)) return [];
    const text = readIfFile(join(site, name)) ?? "";
    if (name.endsWith(".pth")) return text.split(/\r?\n/).filter(isInCheckout).map(realPath);
    const mapped = [...text.matchAll(MAPPED_MODULE)].filter(([, , path = ""]) => isInCheckout(path));
    return mapped.map(([, module = "", path = ""]) => importRoot(module, realPath(path), site));
  });
}

/** The folder in which Python finds that module by its name. */
function importRoot(module: string, path: string, site: string): string {
  const plain = path.replace(/(?:\/__init__)?\.py$/, "");
  const below = `/${module.replaceAll(".", "/")}`;
  if (plain.endsWith(below)) return plain.slice(0, -below.length);
  const cause = `${site} imports ${module} from ${basename(plain)}/ in your checkout, so no check could judge a worktree.`;
  throw new BroodError("refused", `${cause} Deactivate that environment, and have worktree.setup make one.`);
}

function namesIn(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];
}
