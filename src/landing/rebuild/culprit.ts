import { type Check, type CheckFailure, runOnce, settleFailure } from "../checks/flakes.js";
import { rememberPass } from "../checks/passes.js";
import { checkAt, type Site } from "../checks/scratch.js";
import type { Terms } from "../queue/entries.js";
import { secretsCleaner } from "../secrets.js";
import type { Link } from "./replay.js";

/** Without a `link`, the base fails by itself. */
export type Culprit = { link?: Link; failure: CheckFailure };

/** Runs the branch's check on the end of a chain. If it fails there, the chain is halved until a commit turns it red. */
export async function findCulprit(site: Site, terms: Terms, base: string, chain: Link[]): Promise<Culprit | undefined> {
  const { core, worktree, env, scope } = site;
  const command = { script: terms.check ?? "", folder: terms.folder };
  if (!command.script.trim()) return undefined;
  const commitAt = (length: number): string => chain[length - 1]?.id ?? base;
  const checkOn = (length: number): Check => checkAt(site, commitAt(length), command);

  // A failure is settled only where the halving ends. If that was a flake, the search goes on above it.
  for (let passing = -1; passing < chain.length; ) {
    let [failing, failure] = [chain.length, await runOnce(checkOn(chain.length))];
    if (!failure) break;
    while (failing - passing > 1) {
      const middle = Math.floor((passing + failing) / 2);
      const found = await runOnce(checkOn(middle));
      if (found) [failing, failure] = [middle, found];
      else passing = middle;
    }
    const { failure: settled } = await settleFailure(
      checkOn(failing),
      failure,
      failing > 0 ? checkOn(passing).run : undefined,
    );
    scope.signal.throwIfAborted();
    if (settled) {
      const output = await (await secretsCleaner(core, worktree, env))(settled.output);
      return { link: chain[failing - 1], failure: { ...settled, output } };
    }
    passing = failing;
  }
  scope.signal.throwIfAborted();
  await rememberPass(site, commitAt(chain.length), command);
  return undefined;
}
