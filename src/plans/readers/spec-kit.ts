// Spec Kit's tasks.md: phases go in order, stories side by side, and within a phase only `[P]` tasks run together.

import { allOf, backgroundOf, itemOf, leftOut, linesOfBoxes, notesOnBoxes, titleOf } from "../boxes.js";
import type { Box, Heading, Outline } from "../outline.js";
import { type Item, inStages, type PlanFile, paragraphs, type Reading } from "../plan.js";
import { storyOrder } from "./story-order.js";

const TASK = /^((?:\[[\w ,-]+\] *)*)\[?(T\d+[\w.-]*?)\]?[:.]? +(?:[-–] )?((?:\[[\w ,-]+\](?!\() *)*)(.*)$/;
const STORY = /^\W*(?:phase [\d.]+\W+)?(?:user story|us) ?(\d+)/i;
const TEST_TASK = /^(?:\w+ ){0,2}(?:contract|unit|integration|failing) tests?\b/i;
const TESTS_FIRST = /tests first|\bTDD\b/i;

type Task = Item & { box: Box; isParallel: boolean; story?: string };

interface Phase {
  heading?: Heading;
  tasks: Task[];
}

export function specKit(file: PlanFile, outline: Outline): Reading | undefined {
  const boxes = outline.boxes.filter((box) => TASK.test(titleOf(box)));
  const tasks = boxes.map((box) => taskOf(file, box));
  const hasOrder = tasks.some(({ isParallel, box }) => isParallel || phaseHeadingOf(box)?.text.match(/phase/i));
  if (!hasOrder || boxes.length < outline.boxes.length / 4) return undefined;

  const items: Item[] = [];
  const ofBoxes = new Set(linesOfBoxes(boxes));
  const needs = storyOrder(outline.lines.filter((line) => !ofBoxes.has(line)));
  const endsOfStories = new Map<string, string[]>();
  const mergedInto = new Map<string, string>();
  let [earlier, ends, wasStory]: [string[], string[], boolean] = [[], [], false];
  for (const phase of phasesOf(tasks)) {
    const story = storyOf(phase);
    if (!(story && wasStory) && ends.length > 0) [earlier, ends] = [ends, []];
    wasStory = story !== undefined;
    const whole = asOneTask(phase, story);
    for (const { key } of whole ? phase.tasks : []) mergedInto.set(key, whole?.key ?? key);
    const stages = whole ? [[whole]] : stagesOf(phase.tasks);
    const needed = (needs.get(story ?? "") ?? []).flatMap((other) => endsOfStories.get(other) ?? []);
    for (const item of stages[0] ?? []) item.after.unshift(...earlier, ...needed);
    items.push(...inStages(stages), ...(whole ? [] : phase.tasks.filter(({ status }) => status !== "open")));
    const last = (stages.at(-1) ?? []).flatMap(({ key, status }) => (status === "open" ? key : []));
    ends.push(...last);
    if (story) endsOfStories.set(story, last);
  }
  for (const item of items)
    item.after = item.after.map((key) => mergedInto.get(key) ?? key).filter((key) => key !== item.key);

  const taken = new Set(boxes);
  const others = leftOut(
    outline.boxes.filter((box) => !taken.has(box)),
    "they have no id such as T001",
  );
  const background = backgroundOf(outline, linesOfBoxes(boxes));
  return { form: "Spec Kit's tasks", items, background, notes: [...notesOnBoxes(outline, boxes), ...others] };
}

function taskOf(file: PlanFile, box: Box): Task {
  const [, before = "", key = "", after = "", title = ""] = TASK.exec(titleOf(box)) ?? [];
  const { mentions = [], ...item } = itemOf(file, box, key, title || key);
  // A range, as in "T003-T006", stands for its last task, which the others come before or beside.
  item.after.push(...mentions.flatMap((mention) => mention.match(/\bT\d+[a-z]?\b/g) ?? []));
  return { ...item, box, isParallel: /\[P\]/.test(before + after), story: /\[(US\d+)\]/.exec(before + after)?.[1] };
}

function phaseHeadingOf({ headings }: Box): Heading | undefined {
  return (
    headings.findLast(({ text }) => /^\W*phase\b/i.test(text) || STORY.test(text)) ??
    headings.find(({ level }) => level > 1)
  );
}

/** A phase of tests that are meant to fail is one with the phase that makes them pass. */
function phasesOf(tasks: Task[]): Phase[] {
  const phases: Phase[] = [];
  for (const task of tasks) {
    const [heading, last] = [phaseHeadingOf(task.box), phases.at(-1)];
    if (last && last.heading === heading) last.tasks.push(task);
    else phases.push({ heading, tasks: [task] });
  }
  for (const [at, phase] of phases.entries())
    if (isTestsFirst(phase) && !storyOf(phase)) phase.tasks.push(...(phases.splice(at + 1, 1)[0]?.tasks ?? []));
  return phases;
}

function isTestsFirst({ heading, tasks }: Phase): boolean {
  return TESTS_FIRST.test(heading?.text ?? "") && tasks.some(({ status }) => status === "open");
}

function storyOf({ heading, tasks }: Phase): string | undefined {
  const [, number] = STORY.exec(heading?.text ?? "") ?? [];
  return number ? `US${number}` : tasks.every(({ story }) => story === tasks[0]?.story) ? tasks[0]?.story : undefined;
}

/** A phase that begins with tests, which no check passes until its code is there. Nothing, for any other. */
function asOneTask(phase: Phase, story: string | undefined): Item | undefined {
  const { heading, tasks } = phase;
  const [first, last] = [tasks[0] as Task, tasks.at(-1) as Task];
  const isTest = ({ box, title }: Task): boolean =>
    TEST_TASK.test(title) ||
    (box.headings.at(-1) !== heading && /\btests?\b/i.test(box.headings.at(-1)?.text ?? "") && story !== undefined);
  const isTestLed =
    isTest(first) && tasks.some((task) => !isTest(task) && (story || /^(?:implement|create|add)/i.test(task.title)));
  if (!isTestLed && (story || !isTestsFirst(phase))) return undefined;
  const open = tasks.filter(({ status }) => status === "open");
  const steps = open.map(({ key, title, details }) => paragraphs(`${key}: ${title}`, details));
  return {
    ...(open[0] ?? first),
    key: story ?? `${first.key}-${last.key}`,
    title: heading?.text.replace(/^\W*phase [\d.]+\W+/i, "") ?? first.title,
    details: paragraphs("Do all of these, in this order.", ...steps),
    after: open.flatMap(({ after }) => after),
    check: allOf(open.map(({ check }) => check)),
    allow: open.flatMap(({ allow = [] }) => allow),
    ticks: open.flatMap(({ ticks = [] }) => ticks),
  };
}

/** The open tasks: each run of `[P]` tasks together, and every other task alone. */
function stagesOf(tasks: Task[]): Task[][] {
  const stages: Task[][] = [];
  for (const [at, task] of tasks.entries()) {
    const previous = tasks[at - 1];
    const isBeside = task.isParallel && previous?.isParallel;
    if (!isBeside || !stages.at(-1)?.push(task)) stages.push([task]);
  }
  return stages.map((stage) => stage.filter(({ status }) => status === "open")).filter((stage) => stage.length > 0);
}
