// Which forge a remote is on, and which repository it is there.
import type { Settings } from "../../../config/settings.js";
import type { Git } from "../../../system/git.js";

type RepositoryName = { owner: string; repo: string };

export interface Location {
  type: "github" | "gitea";
  /** The address of the forge's pages. */
  url: URL;
  /** The repository that takes the pull requests, and the one that has their branches. */
  base: RepositoryName;
  head: RepositoryName;
}

/** `host` is empty for a path on this machine. */
type Address = RepositoryName & { host: string };

export const NAME_THE_FORGE = "For GitHub Enterprise, Gitea or Forgejo, give the setting `forge`.";

const GITHUB = /^(?:(?:ssh|www)\.)?github\.com(?:-[\w-]+)?$/;

/** Gives nothing for a remote that is on no known forge. */
export async function locateForge(
  git: Git,
  remotes: { base: string; push: string },
  setting: Settings["forge"],
): Promise<Location | undefined> {
  const [ofBase, ofHead] = [await addressesOf(git, remotes.base, []), await addressesOf(git, remotes.push, ["--push"])];
  const [base, head] = [ofBase, ofHead].map((some) => some.find(({ host }) => host) ?? some[0]);
  if (!base || !head) return undefined;
  const named = { base: { owner: base.owner, repo: base.repo }, head: { owner: head.owner, repo: head.repo } };
  // The user's own setting holds for all their projects, and so is taken only for a remote that could be on its host.
  if (setting && (setting.isOfProject || couldBeOn(ofBase[0]?.host ?? "", new URL(setting.url).hostname))) {
    const url = new URL(setting.url);
    const path = url.pathname.replace(/(?:\.git|\/api\/v\d)?\/*$/, "");
    const ofRepository = `/${base.owner}/${base.repo}`;
    const root = path.toLowerCase().endsWith(ofRepository.toLowerCase()) ? path.slice(0, -ofRepository.length) : path;
    return {
      type: setting.type,
      url: new URL(url.origin.replace("//api.github.com", "//github.com") + root),
      ...named,
    };
  }
  const isOnGitHub = [ofBase, ofHead].every((some) => some.some(({ host }) => GITHUB.test(host)));
  return isOnGitHub ? { type: "github", url: new URL("https://github.com"), ...named } : undefined;
}

/** A remote's address after git's `insteadOf`, and then as it was written. */
async function addressesOf(git: Git, remote: string, flags: string[]): Promise<Address[]> {
  const urls = [
    await git.run(["remote", "get-url", ...flags, remote]),
    await git.ask(["config", `remote.${remote}.url`]),
  ];
  return urls.flatMap((url = "") => {
    const [, host = "", path = url] =
      /^(?:[\w+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?)(.*)/.exec(url) ?? /^(?:[^/]*@)?([^/:]+):(.*)/.exec(url) ?? [];
    const [, owner, repo] = /([^/]+)\/([^/]+?)(?:\.git)?\/*$/.exec(path) ?? [];
    return owner && repo ? { host: host.toLowerCase(), owner, repo } : [];
  });
}

/** A host without a dot is a path or an alias of SSH's, and a forge may take SSH on a name beside its own. */
function couldBeOn(host: string, forge: string): boolean {
  const parent = (name: string): string => name.replace(/^[^.]+\.(?=[^.]+\.)/, "");
  return !host.includes(".") || [host, parent(host)].some((name) => name === forge || name === parent(forge));
}
