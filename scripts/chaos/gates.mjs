// A check and a reviewer that log what they were shown, and law 8 held against that log. The model test of the merge
// queue uses them too. Each task has a file `text-N`, in which "unchecked" fails the check, "ugly" the review, and
// "late" both.
import { execFileSync } from "node:child_process";

/** A check that is `flaky` has passed too, after a failure that did not count. */
const PASSES = ["passed", "flaky"];

const sh = (script) => ({ run: ["/bin/sh", "-c", script] });

/** Judges a tree that it has made of the files, so that its log names exactly what it read. */
function judge(log, gate, refused) {
  return [
    `echo ${gate} began text-* >>${log}`,
    `export GIT_INDEX_FILE=${log}.index-$$`,
    "git add --all && tree=$(git write-tree) && rm $GIT_INDEX_FILE || exit 2",
    `git grep -qE '${refused}' $tree -- 'text-*'`,
    `test $? = 1 && echo ${gate} passed $tree >>${log}`,
  ].join("; ");
}

export function checkCommand(log) {
  return judge(log, "check", "unchecked|late");
}

export function reviewerScript(log) {
  const verdict = `printf '{"approved": %s, "findings": "Mind the text."}' $approved`;
  const review = `if (${judge(log, "review", "ugly|late")}); then approved=true; else approved=false; fi; ${verdict}`;
  return { turns: [{ steps: [{ ...sh(review), say: true }] }] };
}

export function mergeCheckCommand(log, condition = "true") {
  return `echo merge began text-* >>${log}; ${condition} && echo merge passed $(git rev-parse HEAD) >>${log}`;
}

/** Meets any objection: it puts the texts right, and takes out conflict markers. */
export const MENDING = {
  when: "could not be merged|did not approve|The check `",
  steps: [
    sh("for text in $(grep -lE 'unchecked|ugly|late' text-*); do echo good >$text; done"),
    sh("if grep -q '^<' shared.txt; then grep -v '^[<=>]' shared.txt >mended; mv mended shared.txt; fi"),
    { say: "Mended." },
  ],
};

/** What the log has once that gate is at work on that task. */
export function beginningOf(gate, number) {
  return `^${gate} began .*text-${number}( |$)`;
}

/** Leaves a process that spoils the task's text as soon as that gate is at work on it. */
export function writeLate(log, gate, number) {
  const wait = `until grep -qE '${beginningOf(gate, number)}' ${log}; do sleep 0.03; done`;
  return sh(`(${wait}; echo late >text-${number} && echo wrote late >>${log}) >/dev/null 2>&1 &`);
}

/**
 * Each commit on main but the first, by plain git. `files` has the blob of each file that it changes, and `movedTo` is
 * where the branch was put when it got that commit.
 */
export function readBranch(top) {
  const moves = git(top, "reflog", "--format=%H", "main");
  let movedTo;
  const format = "--format=%H|%P|%(trailers:key=Brood-Child,valueonly,separator=)";
  return git(top, "log", "--first-parent", "--min-parents=1", format, "main").map((line) => {
    const [commit, parents, child] = line.split("|");
    const edits = git(top, "diff-tree", "-r", `${commit}^`, commit).map((edit) => edit.split(/\s/));
    if (moves.includes(commit)) movedTo = commit;
    const files = Object.fromEntries(edits.map(([, , , blob, , path]) => [path, blob]));
    return { commit, parents: parents.split(" "), child: child.split(" ")[0], files, movedTo };
  });
}

/** The stored verdicts. One on a tree has its `files`, the blob at each path. */
export function readVerdicts(database, top) {
  const rows = database.prepare("SELECT child, body FROM verdicts ORDER BY rowid").all();
  return rows.map(({ child, body }) => {
    const verdict = JSON.parse(body);
    const entries = /^\w{40}$/.test(verdict.tree) ? git(top, "ls-tree", "-r", verdict.tree) : [];
    const files = entries.map((entry) => entry.split(/\s/)).map(([, , blob, path]) => [path, blob]);
    return { ...verdict, child, files: Object.fromEntries(files) };
  });
}

/**
 * A sentence for each breach. `gates` has, by child, the gates that were asked for besides the branch's check. No two
 * tasks edit one file without a conflict, so a commit has each of its files just as the judged tree does.
 */
export function* unjudgedLandings({ branch, verdicts, log, gates, usersCommits }) {
  const saw = (gate, object) => log.includes(`${gate} passed ${object}\n`);
  const landings = branch.filter(({ commit }) => !usersCommits.includes(commit));
  for (const landing of landings) {
    const { commit, parents, child, files, movedTo } = landing;
    const name = `${commit} of ${child || "nobody"}`;
    if (parents.length !== 1) yield `${name} has ${parents.length} parents.`;
    if (landings.find((other) => other.child === child) !== landing) yield `${child} was merged twice.`;
    if ("user.txt" in files) yield `${name} has changed the user's file.`;
    if (!saw("merge", movedTo)) yield `${name} landed in a move that the branch's check did not pass.`;

    const isOfIt = (verdict) => Object.entries(files).every(([path, blob]) => verdict.files[path] === blob);
    const passes = verdicts.filter((each) => each.child === child && PASSES.includes(each.state) && isOfIt(each));
    const { tree } = passes.find(({ gate }) => gate === "merge") ?? {};
    if (!tree) yield `${name} is no change that has a stored pass from the queue.`;
    for (const gate of tree ? gates[child] : []) {
      if (!passes.some((pass) => pass.gate === gate && pass.tree === tree)) yield `${name} has no stored ${gate}.`;
      if (!saw(gate, tree)) yield `${name} is not what the ${gate} saw and passed.`;
    }
  }
  for (const commit of usersCommits)
    if (!branch.some((each) => each.commit === commit)) yield `The user's commit ${commit} is lost.`;
}

function git(cwd, ...args) {
  const output = execFileSync("git", args, { cwd, env: { PATH: process.env.PATH }, encoding: "utf8" });
  return output.split("\n").filter(Boolean);
}
