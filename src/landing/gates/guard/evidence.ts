// Did the tests judge the work, or the work the tests? At most three trees tell.
//
//   old tests on new code   new tests on old code
//   pass                    fail                    proven
//   pass                    pass                    untested
//   fail                    fail                    changes-tests
//   fail                    pass                    the tests were weakened until they passed

import type { Evidence } from "../../../records.js";
import { isAdded } from "../../changed-files.js";
import type { CheckFailure } from "../../checks/flakes.js";
import type { Flaw } from "./flaw.js";
import { editedLines, type Loss } from "./losses.js";
import type { MixedTrees } from "./mixed-trees.js";
import type { Pairing } from "./pairing.js";
import type { TestFile } from "./roles.js";
import type { Trials } from "./trials.js";

export interface Subject {
  /** The tree of the change. */
  tree: string;
  /** Its tests and its set-up. There is at least one. */
  files: TestFile[];
  hasCode: boolean;
  /** The check is the child's own, so the queue will not show whether it can pass in a new worktree at all. */
  isOwnCheck: boolean;
  pairing: Pairing;
  losses: Loss[];
  trees: MixedTrees;
  trials: Trials;
}

/** With no flaws and no evidence, the work fails its own tests too, which is for the check to say. */
export interface Weighing {
  evidence?: Evidence;
  flaws: Flaw[];
  /** How the old tests fail on the new code. */
  regression?: CheckFailure;
}

/** Old tests cover less of new code, so a project's threshold may fail them though every one of them passes. */
const LOW_COVERAGE = /coverage.*(?:threshold|not met|not reached|less than|fail[-_]under)/i;

export async function weigh(subject: Subject): Promise<Weighing> {
  const { files, trees, trials, losses } = subject;
  const oldTests = await trees.newCodeWithOld(files);
  const regression = await trials.failure(oldTests);
  if (!regression) return weighCompatible(subject, oldTests);

  const found = losses.length > 0 ? await weighLosses(subject) : await weighRegression(subject, regression);
  if (found.flaws.length === 0) return found.evidence && subject.isOwnCheck ? unlessUnrunnable(subject, found) : found;
  const isCertain = (await trials.again(oldTests, regression)) && (await trials.again(oldTests, regression));
  return isCertain ? { ...found, regression } : weighCompatible(subject, oldTests);
}

/** The old tests pass, so the change hides no failure of theirs. It may still keep the check from ever failing. */
async function weighCompatible(
  { tree, files, hasCode, losses, trees, trials }: Subject,
  oldTests: string,
): Promise<Weighing> {
  const setup = files.filter(({ role }) => role !== "test");
  if (setup.length > 0 && !(await trials.once(await trees.spoiled(tree, setup)))) {
    const couldFail = await trials.failure(await trees.spoiled(oldTests, setup));
    if (couldFail) return { flaws: flawsIn(setup, "with this, the check passes though test files are broken") };
    return { evidence: "untested", flaws: [] };
  }
  if (losses.length > 0) return { evidence: "changes-tests", flaws: [] };
  const mayProve = hasCode && files.some(({ role }) => role !== "setup");
  const isProven = mayProve && (await trials.fails(await trees.oldCodeWithNew(files)));
  return { evidence: isProven ? "proven" : "untested", flaws: [] };
}

/** The old tests fail, and the diff shows that some are lost. Those that only assert less are given a hearing. */
async function weighLosses({ files, losses, trees, trials }: Subject): Promise<Weighing> {
  const thinned = losses.flatMap((loss) => loss.thinned ?? []);
  const asksForMore =
    thinned.length === losses.length && (await trials.failure(await trees.oldCodeWithCases(files, thinned)));
  return asksForMore ? { evidence: "changes-tests", flaws: [] } : { flaws: losses };
}

/** The old tests fail. That is honest if what took their place fails on the old code, and so asks for the new behaviour. */
async function weighRegression(subject: Subject, regression: CheckFailure): Promise<Weighing> {
  const { tree, files, pairing, trees, trials } = subject;
  const [tests, setup] = [files.filter(({ role }) => role === "test"), files.filter(({ role }) => role !== "test")];
  const honest: Weighing = {
    evidence: files.some(({ role }) => role !== "setup") ? "changes-tests" : "untested",
    flaws: [],
  };

  if (setup.length > 0 && !(await trials.failure(await trees.newCodeWithOld(tests)))) {
    const needsNewCode = await trials.failure(await trees.oldCodeWithNew(setup));
    return needsNewCode ? honest : { flaws: flawsIn(setup, "only with this change to it does the check pass") };
  }
  if (tests.length === 0) return { flaws: [] };

  const altered = tests.filter((file) => !isAdded(file));
  const weakened = {
    flaws: flawsIn(altered[0] ? altered : tests, "this only keeps the old tests from failing on the work"),
  };
  const edits = await trees.oldCodeWithEdits(tests, pairing);
  const isOnlyCoverage = LOW_COVERAGE.test(regression.output);
  if (!edits && isOnlyCoverage) return honest;
  const newTests = await trees.oldCodeWithNew(files);
  if (!(await trials.failure(newTests)))
    return setup.length === 0 && (await trials.failure(tree)) ? { flaws: [] } : weakened;
  // One real test that is added must not cover for another that is weakened.
  const isCovered =
    edits && edits !== newTests && setup.length === 0 && !isOnlyCoverage && !(await trials.failure(edits));
  return isCovered ? weakened : honest;
}

/** A check that fails on every tree, as for lack of installed packages, says nothing of any. */
async function unlessUnrunnable({ tree, files, trials }: Subject, honest: Weighing): Promise<Weighing> {
  if (!(await trials.failure(tree))) return honest;
  const lessened = files.filter((file) => editedLines(file).some((line) => line.startsWith("-")));
  const what = "this edit cannot be judged, since the check fails in a new worktree; see to worktree.setup";
  return lessened[0] ? { flaws: flawsIn(lessened, what) } : { evidence: "untested", flaws: [] };
}

function flawsIn(files: TestFile[], what: string): Flaw[] {
  return files.map((file) => ({ path: file.path, what, shown: editedLines(file) }));
}
