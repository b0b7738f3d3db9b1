import { isDeepStrictEqual } from "node:util";
import { USERS_WORK } from "./checkout.mjs";
import { unjudgedLandings } from "./gates.mjs";

const LAWS = [
  storeIsWhole,
  promptsAreKept,
  runsEndOnce,
  reportsArrive,
  nothingComesTwice,
  clientsTellTheTruth,
  workLandsOnce,
  onlyJudgedWorkLands,
  eventsComeOnce,
];

/** A sentence for each breach that a round's evidence shows. */
export function brokenLaws(evidence) {
  return LAWS.flatMap((law) => [...law(evidence)]);
}

function* storeIsWhole({ integrity, children, messages }) {
  if (integrity !== "ok") yield `The database is damaged: ${integrity}`;
  for (const { id } of children) {
    const chain = messages.filter(({ child }) => child === id);
    const gap = chain.findIndex(({ position, run }, at) => position !== at + 1 || run < (chain[at - 1]?.run ?? 1));
    if (gap >= 0) yield `The chain of ${id} is broken at message ${gap + 1}.`;
  }
}

/** One that no turn has carried yet is still in its inbox. */
function* promptsAreKept({ acknowledged, prompted, messages, items }) {
  const stored = [
    ...messages.filter(({ kind }) => kind === "prompt"),
    ...items.filter(({ enteredRun, state }) => !enteredRun && state === "unread").map(({ content }) => content),
  ];
  for (const prompt of new Set([...acknowledged, ...prompted])) {
    const times = stored.filter(({ text }) => text === prompt).length;
    if (times !== 1) yield `The prompt ${prompt} was accepted, and is stored ${times} times.`;
  }
}

function* runsEndOnce({ children, runs, messages, items }) {
  for (const child of children) {
    for (let number = 1; number <= child.run; number++) {
      const id = `${child.id}.r${number}`;
      const outcome = runs.find((run) => run.child === child.id && run.number === number)?.outcome;
      const kinds = messages.filter((each) => each.child === child.id && each.run === number).map(({ kind }) => kind);
      const outcomes = kinds.filter((kind) => kind === "outcome").length;
      const reports = items.filter(({ content, to }) => idOf(content.of) === id && to === child.reportsTo).length;
      if (!outcome) yield `${id} has not ended.`;
      else if (number === child.run && outcome.state !== child.state) yield `${id} and its child differ in state.`;
      if (outcomes !== 1) yield `${id} has ${outcomes} outcome messages.`;
      else if (kinds.at(-1) !== "outcome") yield `${id} has a message after its outcome.`;
      if (reports !== 1) yield `${id} has ${reports} reports in its parent's inbox.`;
    }
  }
}

function* reportsArrive({ children, runs, messages, items, sightings }) {
  for (const { id, to, state, content } of items.filter((item) => item.content.type === "report")) {
    const parent = children.find((child) => `child:${child.id}` === to);
    const entries = messages.filter(({ kind, data }) => kind === "report" && idOf(data) === id);
    // A verdict reaches the author as an objection or not at all.
    if (children.find((child) => child.id === content.of.child)?.spec.agent === "critic") {
      if (state !== "taken" || entries.length > 0) yield `${id} is a reviewer's, and was passed on as a report.`;
      continue;
    }
    const least = parent && state === "taken" ? 1 : 0;
    if (entries.length < least || entries.length > 1) yield `${id} stands ${entries.length} times in a transcript.`;
    if (entries.some(({ child }) => child !== parent?.id)) yield `${id} stands in a stranger's transcript.`;

    const wakes = parent?.state === "completed" && runOf(runs, content.of)?.outcome?.state !== "cancelled";
    const rightlyUnread = state === "unread" && parent && !wakes;
    if (state !== "taken" && !rightlyUnread) yield `${id} is still ${state}.`;
    // What `merge --resolve` prints stands in for the report of a mend that landed.
    const isMend = content.of.run > 1 && runOf(runs, content.of)?.extras?.merge?.state === "merged";
    if (state === "taken" && !isMend && !sightings.some((seen) => seen.id === id))
      yield `${id} was taken, and nobody saw it.`;
  }
}

function* nothingComesTwice({ prompted, sightings }) {
  const unmarked = sightings.filter(({ handed, repeated }) => handed && !repeated).map(({ id }) => id);
  for (const prompt of twice(prompted)) yield `The prompt ${prompt} reached an agent twice.`;
  for (const id of twice(unmarked)) yield `${id} was handed over twice, and not marked as repeated.`;
}

function* clientsTellTheTruth({ children, clients, sightings, runs, messages }) {
  for (const report of sightings.filter(({ type }) => type === "report")) {
    const { outcome, preface, said } = runOf(runs, report) ?? {};
    const [first, last] = [preface, said].map((span) =>
      messages
        .filter(({ child, kind }) => child === report.child && kind === "text")
        .filter(({ position }) => position >= span?.first && position <= span?.last)
        .map((message) => message.text)
        .join(""),
    );
    const text = last.includes(first) ? last : `${first}\n\n${last}`.trimEnd();
    const same = isDeepStrictEqual([report.state, report.error, report.text], [outcome?.state, outcome?.error, text]);
    if (!same) yield `${report.id} was printed otherwise than it is stored.`;
  }
  for (const client of clients.filter(({ killed }) => !killed)) {
    const { args, code, stderr, reported } = client;
    const waits = ["run", "send", "wait"].includes(args[0]) && !args.includes("--background");
    const answered = waits ? reported && (code === 0) === isSuccess(reported) : code === 0;
    const said = client.merge ? JSON.stringify(client.merge) : stderr.trim();
    if (!answered && !isExcused(client, clients) && !lostItsAgent(client, children, runs))
      yield `brood ${args.join(" ")} exited with ${code}: ${said}`;
  }
}

function* workLandsOnce({ checkout: { written, committed, status, leftovers } }) {
  for (const file of written.filter((file) => !committed.includes(file))) yield `${file} was written, and is lost.`;
  if (!isDeepStrictEqual(status, USERS_WORK)) yield `The checkout is not whole: ${status.join(", ")}.`;
  for (const leftover of leftovers) yield `${leftover} was left in the repository.`;
}

function* onlyJudgedWorkLands({ checkout: { branch, usersCommits }, verdicts, gateLog, children, clients }) {
  const gates = {};
  for (const { args } of clients.filter(({ args }) => args[0] === "run")) {
    const child = children.find(({ name }) => name === args[2]);
    if (child) gates[child.id] = ["check", "review"].filter((gate) => args.includes(`--${gate}`));
  }
  yield* unjudgedLandings({ branch, usersCommits, verdicts, log: gateLog, gates });
}

function* eventsComeOnce({ events, followed, runs, checkout }) {
  for (let at = 0; at < Math.max(events.length, followed.length); at++) {
    if (events[at]?.seq === at + 1 && isDeepStrictEqual(events[at], followed[at])) continue;
    yield `The follower and the log differ at event ${at + 1}.`;
    break;
  }
  for (const { child, number, outcome } of runs) {
    const own = events.filter((event) => event.child === child && (event.run ?? event.report?.run) === number);
    const told = own.map(({ type, report }) => report?.state ?? type);
    if (!isDeepStrictEqual(told, ["started", outcome?.state])) yield `${child}.r${number} has the events [${told}].`;
  }
  const merges = events.filter(({ merge }) => merge?.state === "merged").length;
  if (merges !== checkout.merged.length) yield `${checkout.merged.length} merges have ${merges} events.`;
}

/**
 * A kill may rightly fail a command in three ways: the `run` before it never made its child, the `run` or `cancel`
 * before it never saw its work finished, or its daemon died under a request that is not safe to repeat.
 */
function isExcused({ caller, args, code, stderr, outlived, merge }, clients) {
  const wasCutOff = (name) =>
    clients.some((each) => each.caller === caller && each.args[0] === name && each.code !== 0 && !each.reported);
  if (code === 4) return wasCutOff("run");
  if (merge?.reason?.includes("still live")) return wasCutOff("run") || wasCutOff("cancel");
  if (stderr.includes("is being cancelled")) return wasCutOff("cancel");
  return args[0] !== "wait" && outlived && stderr.includes("went away before it answered");
}

/**
 * A merge rightly fails if it says that the reviewer or the mending author was killed, or was kept from starting by a
 * limit that another child had met, and the store agrees. So does the merge of a child that was lost so before it had
 * changed anything.
 */
function lostItsAgent({ merge }, children, runs) {
  const wasLost = ({ outcome }) => ["crashed", "interrupted", "launch", "quota"].includes(outcome?.error?.kind);
  if (merge?.state === "unchanged") return runs.some((run) => run.child === merge.child && wasLost(run));
  const said = [merge?.reason, ...(merge?.warnings ?? [])].join("\n");
  const own = children.filter(({ root }) => root === merge?.child).map(({ id }) => id);
  return runs.some((run) => own.includes(run.child) && wasLost(run) && said.includes(run.outcome.error.message));
}

function isSuccess({ state, merge }) {
  return merge?.state === "merged" || (state === "completed" && (!merge || merge.state === "unchanged"));
}

function idOf(of) {
  return of && `${of.child}.r${of.run}`;
}

function runOf(runs, of) {
  return runs.find(({ child, number }) => child === of.child && number === of.run);
}

function twice(values) {
  return new Set(values.filter((value, at) => values.indexOf(value) !== at));
}
