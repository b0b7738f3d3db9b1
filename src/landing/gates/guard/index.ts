import { optionsOf } from "../../../features/feature.js";
import { messageOf } from "../../../lifecycle/index.js";
import { type Change, requireWorktree } from "../../../worktrees/index.js";
import { isDeleted } from "../../changed-files.js";
import { gitAt, type ScratchCommand, siteOf } from "../../checks/scratch.js";
import { type Attempt, defineGate, type Finding, type Objection, passed } from "../../gate.js";
import { settingsOf } from "../../settings.js";
import { latestVerdict, type StoredVerdict } from "../../verdicts.js";
import { ownCheck } from "../check.js";
import { landingTerms } from "../merge.js";
import { type Weighing, weigh } from "./evidence.js";
import { type Flaw, headingOf, listOf } from "./flaw.js";
import { type Allowance, inspect, type Rules } from "./inspect.js";
import { losses as lossesIn } from "./losses.js";
import { MixedTrees } from "./mixed-trees.js";
import { pairCases } from "./pairing.js";
import { Trials } from "./trials.js";

declare module "../../verdicts.js" {
  interface Notes {
    /** The tests and the set-up that the change touches, which a reviewer is shown first. */
    tests?: string[];
  }
}

const MOST_TESTS = 500;

/** Keeps out what only looks done, and what has no place in a repository. Of what it passes, it gives the evidence. */
export const guardGate = defineGate({
  name: "guard",
  isForLanding: true,
  isCostly: true,
  termsOf(attempt) {
    try {
      return `${JSON.stringify(rulesFor(attempt))} ${JSON.stringify(checkFor(attempt))}`;
    } catch (error) {
      // The settings are broken, and `judge` fails with the same cause.
      return messageOf(error);
    }
  },
  tries: () => 3,
  order: () =>
    "Put that right. If a test fails, mend the code and leave the test as it was. Where the task asks for new " +
    "behaviour, have the test expect exactly that.",

  async judge(attempt, change, schedule) {
    if (!change || change.isEmpty) return undefined;
    const [rules, check] = [rulesFor(attempt), checkFor(attempt)];
    // To merge with another check, or with none, is no answer to an objection.
    const { state, terms = "", summary = "", details = "" } = guardVerdictOn(attempt, change) ?? {};
    if (state === "failed" && !attempt.run && terms.startsWith(JSON.stringify(rules)))
      return { state, summary, details };

    const { flaws, secrets, files, hasCode, project, allowedTests } = await inspect(attempt, change, rules, check);
    if (secrets[0] ?? flaws[0])
      return { ...objectionTo({ flaws: [...secrets, ...flaws] }), mustBeSeen: secrets.length > 0 };

    const pairing = pairCases(files.filter(({ role }) => role !== "setup"));
    const losses = lossesIn(files, pairing);
    const tests = [...allowedTests, ...files.map(({ path }) => path)].slice(0, MOST_TESTS);
    const conclude = (weighing: Weighing, trials?: Trials): Finding => {
      if (weighing.flaws[0]) return objectionTo(weighing);
      const evidence = weighing.evidence && (allowedTests[0] ? "changes-tests" : weighing.evidence);
      return { details: listOf(losses) || undefined, ...passed(trials?.flake), evidence, tests };
    };
    // No run can show that these would still pass: there is no check, or they went with the code around them.
    const gone = new Set(files.flatMap((file) => (file.section && isDeleted(file) ? file.path : [])));
    const unprovable = check ? losses.filter(({ path }) => gone.has(path)) : losses;
    if (!check || files.length === 0 || unprovable[0]) return conclude({ flaws: unprovable, evidence: "untested" });

    return schedule(async () => {
      const site = siteOf(attempt);
      const trees = new MixedTrees(gitAt(site), change, project);
      const trials = new Trials(site, check, change.base);
      const countOn = attempt.run?.deadline?.hold();
      const subject = {
        tree: change.tree,
        files,
        hasCode,
        isOwnCheck: !landingTerms(attempt).check?.trim(),
        pairing,
        losses,
        trees,
        trials,
      };
      return conclude(await weigh(subject).finally(countOn), trials);
    });
  },
});

/** What the guard found of this very change, if it has judged it. */
export function guardVerdictOn({ core, child }: Attempt, change: Change | undefined): StoredVerdict | undefined {
  const verdict = latestVerdict(core, child, "guard");
  return verdict?.tree === change?.tree ? verdict : undefined;
}

function rulesFor({ core, child, env }: Attempt): Rules {
  const { mayWeaken } = optionsOf<Allowance>(core.life.child(child));
  return { ...settingsOf(core, requireWorktree(core, child), env).guard, mayWeaken };
}

/** The branch's check, or else the child's own. */
function checkFor(attempt: Attempt): ScratchCommand | undefined {
  const { check, folder } = landingTerms(attempt);
  return check?.trim() ? { script: check, folder } : ownCheck(attempt);
}

function objectionTo({ flaws, regression }: Weighing): Objection {
  const more = flaws.length > 1 ? ` (the first of ${flaws.length} places)` : "";
  const summary = `The guard objects to ${headingOf(flaws[0] as Flaw)}${more}.`;
  const why =
    regression &&
    `On this work, and with the tests as they were, the check ${regression.fault}:\n\n${regression.output}`;
  return { state: "failed", summary, details: [listOf(flaws), why].filter(Boolean).join("\n\n") };
}
