import { join } from "node:path";
import { builtFile } from "../../dist/package.js";
import { beginningOf, checkCommand, MENDING, mergeCheckCommand, writeLate } from "./gates.mjs";

export const BROOD = [process.execPath, builtFile("brood.cjs")];

const CALLERS = 3;
const WORKTREES = 3;
const DEPTH = 2;
export const LIMIT = { error: { code: -32603, message: "Usage limit reached. Try again in 1s." } };

/**
 * One round's work: a story of commands for each caller, and the turns of the one script that every agent plays.
 * Each prompt is a text such as `job-7;` that is given once, so it can be traced through the logs and the store.
 */
export function planRound(folder, random) {
  const turns = [];
  let count = 0;

  function job(depth, work = () => []) {
    const number = ++count;
    const children = depth < DEPTH ? random.between(depth === 0 ? 1 : 0, 2 - depth) : 0;
    const steps = [
      { say: `Working on ${number}.` },
      ...work(number),
      ...(random.oneIn(2) ? [{ leave: random.pick(["child", "session", "orphan"]) }] : []),
      ...Array.from({ length: children }, () => delegate(depth + 1)).flat(),
      { sleep: random.between(0, 400) },
      random.oneIn(7) ? LIMIT : { say: `Done with ${number}.` },
    ];
    const prompt = `job-${number};`;
    // A prompt that is retold as history is not to be carried out again.
    turns.push({ when: `${prompt}(?![^]*</brood-history>)`, steps });
    return { name: `n${number}`, prompt, number };
  }

  function delegate(depth) {
    const { name, prompt } = job(depth);
    const background = random.oneIn(2);
    const either = (call, args, command) => (random.oneIn(2) ? { call, args } : shell(command, args));
    const flags = background ? ["--background"] : [];
    const steps = [
      either("spawn_agent", { name, prompt, run_in_background: background }, ["run", "--name", name, ...flags, prompt]),
    ];
    if (random.oneIn(3)) {
      const message = job(DEPTH).prompt;
      steps.push(either("send_message", { to: name, message }, ["send", name, ...flags, message]));
    }
    const next = background && random.pick(["cancel", "wait", "go on"]);
    if (next === "cancel") steps.push(either("cancel_agent", { id: name }, ["cancel", name]));
    if (next === "wait") steps.push(either("wait_agents", { ids: [name] }, ["wait", name]));
    return steps;
  }

  function shell(command, { prompt, message }) {
    const output = join(folder, "printed", `${prompt ?? message ?? ""}shell-${++count}`);
    return { run: ["/bin/sh", "-c", 'exec "$@" >"$0"', output, ...BROOD, ...command, "--json"] };
  }

  /** A `wait` comes only where its report is unread: later it would only read it again, which is not marked. */
  function story() {
    const { name, prompt } = job(0);
    const run = ["run", "--name", name, "--on-limit", random.pick(["wait", "wait", "fail"]), prompt];
    const cancel = ["cancel", name, ...(random.oneIn(2) ? ["--tree"] : [])];
    const opening = random.oneIn(2)
      ? [run]
      : [[...run, "--background"], ...random.pick([[["wait", name]], [["wait", name]], [cancel], []])];
    const followUp = () => ["send", name, job(random.between(1, DEPTH)).prompt];
    const later = () => random.pick([followUp, followUp, () => [...followUp(), "--background"], () => ["inbox"]])();
    return [...opening, later(), later()];
  }

  /** A child with a check, a reviewer or both. It lands by itself or is merged, and may be cancelled at a gate. */
  function storyOfMerge() {
    const log = join(folder, "gates.log");
    const own = random.pick([["check"], ["review"], ["check", "review"]]);
    const isToLand = random.oneIn(2);
    const someGate = () => random.pick([...own, ...(isToLand ? ["merge"] : [])]);
    const text = random.pick(["good", ...own.map((gate) => (gate === "check" ? "unchecked" : "ugly"))]);
    const shared = random.oneIn(2) ? "echo $1 >shared.txt" : "true";
    const script = `mkdir -p work && echo done >work/$1.txt && echo ${text} >text-$1 && ${shared} && echo work/$1.txt >>"$0"`;
    const { name, prompt, number } = job(DEPTH, (number) => [
      { run: ["/bin/sh", "-c", script, join(folder, "written"), `${number}`] },
      ...(random.oneIn(2) ? [writeLate(log, someGate(), number)] : []),
    ]);
    const run = [
      ...["run", "--name", name, "--cwd", join(folder, "checkout"), "--on-limit", "fail", prompt],
      ...(isToLand ? ["--merge", "--merge-check", mergeCheckCommand(log)] : ["--worktree"]),
      ...(own.includes("check") ? ["--check", checkCommand(log)] : []),
      ...(own.includes("review") ? ["--review", "critic"] : []),
    ];
    const cancelled = [[...run, "--background"], { until: beginningOf(someGate(), number) }, ["cancel", name]];
    return [...(random.oneIn(3) ? cancelled : [run]), ["merge", name, "--resolve", "--check", mergeCheckCommand(log)]];
  }

  const storyOfUser = () =>
    ["review|check", "merge"].flatMap((gate) => [{ until: `^(${gate}) began` }, { commit: gate }]);

  const stories = [
    ...Array.from({ length: CALLERS }, story),
    ...Array.from({ length: WORKTREES }, storyOfMerge),
    storyOfUser(),
  ];
  return { stories, turns: [MENDING, ...turns, { steps: [{ sleep: 50 }, { say: "Noted." }] }] };
}
