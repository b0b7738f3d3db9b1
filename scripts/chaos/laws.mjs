import { isDeepStrictEqual } from "node:util";
import { USERS_WORK } from "./checkout.mjs";

const LAWS = [
  storeIsWhole,
  promptsAreKept,
  runsEndOnce,
  reportsArrive,
  nothingComesTwice,
  clientsTellTheTruth,
  workLandsOnce,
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
    const least = parent && state === "taken" ? 1 : 0;
    if (entries.length < least || entries.length > 1) yield `${id} stands ${entries.length} times in a transcript.`;
    if (entries.some(({ child }) => child !== parent?.id)) yield `${id} stands in a stranger's transcript.`;

    const wakes = parent?.state === "completed" && runOf(runs, content.of)?.outcome?.state !== "cancelled";
    const rightlyUnread = state === "unread" && parent && !wakes;
    if (state !== "taken" && !rightlyUnread) yield `${id} is still ${state}.`;
    if (state === "taken" && !sightings.some((seen) => seen.id === id)) yield `${id} was taken, and nobody saw it.`;
  }
}

function* nothingComesTwice({ prompted, sightings }) {
  const unmarked = sightings.filter(({ handed, repeated }) => handed && !repeated).map(({ id }) => id);
  for (const prompt of twice(prompted)) yield `The prompt ${prompt} reached an agent twice.`;
  for (const id of twice(unmarked)) yield `${id} was handed over twice, and not marked as repeated.`;
}

function* clientsTellTheTruth({ clients, sightings, runs, messages }) {
  for (const report of sightings.filter(({ type }) => type === "report")) {
    const { outcome, said } = runOf(runs, report) ?? {};
    const text = messages
      .filter(({ child, kind }) => child === report.child && kind === "text")
      .filter(({ position }) => position >= said?.first && position <= said?.last)
      .map((message) => message.text);
    const same = isDeepStrictEqual(
      [report.state, report.error, report.text],
      [outcome?.state, outcome?.error, text.join("")],
    );
    if (!same) yield `${report.id} was printed otherwise than it is stored.`;
  }
  for (const client of clients.filter(({ killed }) => !killed)) {
    const { args, code, stderr, reported } = client;
    const waits = ["run", "send", "wait"].includes(args[0]) && !args.includes("--background");
    const answered = waits ? reported && (code === 0) === (reported.state === "completed") : code === 0;
    const said = client.merge ? JSON.stringify(client.merge) : stderr.trim();
    if (!answered && !isExcused(client, clients)) yield `brood ${args.join(" ")} exited with ${code}: ${said}`;
  }
}

function* workLandsOnce({ checkout: { written, committed, merged, status, leftovers } }) {
  for (const file of written.filter((file) => !committed.includes(file))) yield `${file} was written, and is lost.`;
  for (const child of twice(merged)) yield `${child} was merged twice.`;
  if (!isDeepStrictEqual(status, USERS_WORK)) yield `The checkout is not whole: ${status.join(", ")}.`;
  for (const leftover of leftovers) yield `${leftover} was left in the repository.`;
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
  if (code === 4 || merge?.reason?.includes("still live")) return wasCutOff("run");
  if (stderr.includes("is being cancelled")) return wasCutOff("cancel");
  return args[0] !== "wait" && outlived && stderr.includes("went away before it answered");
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
