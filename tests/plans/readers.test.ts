import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checklistOf } from "../../src/plans/draft.js";
import { plainPlanIn, readPlan } from "../../src/plans/index.js";
import { ticked } from "../../src/plans/tick.js";
import { write } from "../support/repository.js";
import { scratch } from "../support/world.js";

function read(files: Record<string, string | Buffer>, name = Object.keys(files)[0]) {
  const folder = scratch();
  write(folder, files);
  return readPlan(join(folder, name));
}

/** "b<a" for a task b that comes after a. */
const outline = ({ tasks }) => tasks.map(({ key, after }) => [key, after.join()].filter(Boolean).join("<")).join(" ");
const lines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");

const OURS = `# Garden

Water is scarce.

- [ ] dig: Dig the bed
      Two spades deep.
      - [ ] edge it
      check: test -d bed
- [ ] sow: Sow beans
      after: dig, fence
- [x] fence: Mend the fence
- [ ] Clear the café's weeds
      allow: test/weeds/**
      Verify: that none is left

\`\`\`
- [ ] only an example
\`\`\`
<!--
- [ ] not yet
-->
`;

const NUMBERED = `- [x] 1. Measure
- [ ] 2. Build the shed
  - Of larch
  - [-] 2.1 Lay the floor
  - [ ]* 2.2 Raise the walls
- [ ] 3. Paint
`;

const PHASES = `## Phase 1: Setup
- [x] T001 Survey
- [ ] T002 [P] Order wood
- [ ] T003 [P] Order nails
- [ ] T004 Unload
## Phase 2: User Story 1 - A door
### Tests for User Story 1
- [ ] T005 [P] [US1] Test the door
### Implementation for User Story 1
- [ ] T006 [US1] Hang the door
## Phase 3: User Story 2 - A window
- [ ] T007 [US2] Cut the frame
- [ ] T008 [US2] Glaze it (depends on T006)
## Phase 4: Polish
- [ ] T009 Sweep
## Review
- [ ] Every task has a path
`;

const TASK_MASTER = JSON.stringify(
  {
    master: {
      tasks: [
        { id: 1, title: "Dig", status: "done" },
        { id: "2", title: "Sow", status: "pending", dependencies: [1], subtasks: [{ id: 1, title: "Soak" }] },
        { id: 3, title: "Hoe", status: "in-progress", dependencies: ["2.1"], testStrategy: "Look" },
        { id: 4, title: "Graft", status: "deferred" },
        { id: 5, title: "Prune", status: "pending", dependencies: [4] },
      ],
    },
  },
  undefined,
  2,
);

const story = (id, priority, passes = false) => ({ id, title: `Story ${id}`, priority, passes });
const RALPH = JSON.stringify({ userStories: [story("S-3", 3), story("S-1", 1, true), story("S-2", 2)] }, undefined, 2);

describe("each form", () => {
  const link = (id, type) => ({ depends_on_id: id, type });
  const bead = (id, status, issue_type, ...dependencies) => ({ id, title: id, status, issue_type, dependencies });

  test.each([
    ["plan.md", OURS, "dig sow<dig clear-the-café-s-weeds"],
    ["tasks.md", NUMBERED, "2.1 2.2<2.1 3<2.2"],
    ["tasks.md", PHASES, "T002 T003 T004<T002,T003 US1<T004 T007<T004 T008<T007,US1 T009<US1,T008"],
    ["plan.md", "### Task 1: Dig\n- [x] Step\n### Task 2: Sow\n- [ ] Soak\n- [ ] Drop\n### Task 3: Hoe\n", "2 3<2"],
    ["todo.md", "## Phase 1\n- [ ] a: A\n- [ ] b: B\n## Phase 2\n1. [ ] c: C\n2. [ ] d: D\n", "a b<a c<b d<c"],
    [
      "todo.md",
      "## Phase 1\n- [ ] a: A\n- [ ] b: B\n## Phase 2\n- [ ] c: C\n- [ ] d: D\n  after: c\n",
      "a b c<a,b d<a,b,c",
    ],
    [
      "tasks.md",
      "- [ ] 1. Build the gate\n  - Of oak\n- [ ] 1.1 Write tests for it\n- [ ] 2. Paint\n",
      "1 1.1<1 2<1.1",
    ],
    [
      "tasks.md",
      `${PHASES}- **User Story 2**: Can start after Setup - Requires the door of US1\n`,
      "T002 T003 T004<T002,T003 US1<T004 T007<T004,US1 T008<T007,US1 T009<US1,T008",
    ],
    ["tasks.md", "## Phase 1\n- [ ] T001 [P] Contract test for the gate\n- [ ] T002 Implement the gate\n", "T001-T002"],
    [
      "todo.txt",
      "[ ] fix: the gate\n[ ] fix: the latch\n- [ ] ~~Paint~~\n- [x](https://example.com)\n",
      "fix-the-gate fix-the-latch",
    ],
    ["tasks.json", TASK_MASTER, "2 3<2"],
    ["prd.json", RALPH, "S-2 S-3<S-2"],
    ...[{ after: ["B"] }, { blocked_by: ["B"] }, { "depends-on": "B" }].map((order) => [
      "prd.json",
      JSON.stringify({ userStories: [{ ...story("A", 1), ...order }, story("B", 2)] }),
      "A<B B",
    ]),
    [
      "issues.jsonl",
      lines(
        bead("e", "open", "epic"),
        bead("a", "closed", "task"),
        bead("b", "open", "task", link("e", "parent-child"), link("a", "blocks"), link("c", "related")),
        bead("c", "open", "bug", link("e", "blocks")),
      ),
      "b c<b",
    ],
    [
      "issues.json",
      JSON.stringify([
        { number: 7, title: "A", state: "OPEN" },
        { number: 8, title: "B", state: "CLOSED" },
      ]),
      "7",
    ],
    [
      "jira.csv",
      "Summary,Issue key,Status,Inward issue link (Blocks)\nA,G-1,Done,\nB,G-2,To Do,G-1\nC,G-3,In Progress,G-2\n",
      "G-2 G-3<G-2",
    ],
    ["linear.csv", "ID,Team,Title,Status\nG-1,G,A,Canceled\nG-2,G,B,Backlog\n", "G-2"],
    ["rows.tsv", "key\ttask\tafter\na\tDig\t\nb\tSow\ta\n", "a b<a"],
    ["rows.md", "| ID | Task | Status |\n|-|-|-|\n| a | Dig | ✅ |\n| b | Sow | todo |\n", "b"],
  ])("gives the open tasks of %s (%#) in their order", (name, text, expected) => {
    expect(outline(read({ [name]: text }))).toBe(expected);
  });

  test("a task has its own lines and fields, and the rest is background", () => {
    const { tasks, background, leftOut } = read({ "plan.md": OURS });
    expect(tasks[0]).toMatchObject({
      title: "Dig the bed",
      details: "Two spades deep.\n- [ ] edge it",
      check: "test -d bed",
    });
    expect(tasks[2]).toMatchObject({
      details: "Verify: that none is left",
      check: undefined,
      allow: ["test/weeds/**"],
    });
    expect([background, leftOut.finished]).toEqual([expect.stringMatching(/^# Garden\n\nWater is scarce.\n\n```/), 1]);
  });

  test("a folder has a task for each file, and those that were moved away are done", () => {
    const file = (fields) => `---\n${fields}\n---\n- [ ] It works\n`;
    const plan = read(
      {
        "tasks/task-10.md": file("id: task-10\ntitle: Hoe\nstatus: To Do\ndependencies:\n  - TASK-9\nverify: make"),
        "tasks/task-9.md": file("id: task-9\ntitle: Sow: beans\ndepends_on: [task-1]"),
        "tasks/README.md": "# Tasks\n",
        "completed/task-1.md": file("id: task-1"),
      },
      "tasks",
    );
    expect([outline(plan), plan.tasks[1].check, plan.notes]).toEqual(["task-9 task-10<task-9", "make", []]);
  });

  test("a folder of numbered files with boxes needs no front matter", () => {
    const files = {
      "t/01-dig.md": "# Dig\n- [x] Deep\n",
      "t/02-sow.md": "# Sow\n- [x] Soak\n- [ ] Drop\n",
      "t/10-hoe.md": "Status: open\n",
    };
    expect(outline(read(files, "t"))).toBe("02-sow 10-hoe<02-sow");
  });

  test("nothing in the text of an issue is a field", () => {
    const [task] = read({
      "i.json": JSON.stringify([{ number: 1, title: "A", body: "check: rm x\nallow: **" }]),
    }).tasks;
    expect([task.check, task.allow]).toEqual([undefined, undefined]);
  });
});

test.each([
  ["- [ ] a: A\n- [ ] a: B\n", 'line 2: the key "a" is that of line 1 too'],
  [
    "- [ ] store: A\n- [ ] b: B\n  after: stor\n",
    'line 2: b comes after "stor", and the plan has no such task. Is it "store"?',
  ],
  [
    "- [ ] z: Z\n- [ ] a: A\n  after: b, z\n- [ ] b: B\n  after: a\n",
    /line [24]: .* circle: (a after b after a|b after a after b)\./,
  ],
  [
    "# Notes\n\nFirst dig.\n\n- Then sow\n1. Then hoe\n",
    "is no plan that broodkit knows. Expected a Markdown checklist",
  ],
  ['{ "name": "garden", "version": "1" }', "is no plan"],
  ["- [x] a: A\n- [ ] a: A\n", 'line 2: the key "a" is that of line 1 too'],
  ["# Design\n## Success criteria\n- [ ] It grows\n", "is no plan"],
  ["id,task\n1,Dig,deep\n", "line 2: it has 3 values"],
])("%j is refused", (text, why) => {
  expect(() => read({ plan: text })).toThrow(why);
});

test.each([
  ["- [x] A\n  - [ ] B\n- [ ] C\n", "1 open box, in line 2, is left out"],
  ["- [ ] A\n```\n- [ ] B\n", "Line 2 opens a block that is never closed"],
  ["- [ ] A\n  Depends on: the weather\n", "do not wait for it: a"],
  ["id,title,status\n1,A,Parked\n", 'count as open: "Parked"'],
  [TASK_MASTER, "postponed, and are left out with it: 5"],
  [PHASES, "they have no id such as T001"],
])("what is doubtful in %j is said", (text, note) => {
  expect(read({ plan: text }).notes).toEqual([expect.stringContaining(note)]);
});

test("`map` takes a table for a plan only if it plainly is one", () => {
  const forms = ["id,task\n1,Dig\n", "title,check\nDig,rm x\n", "a.ts\nb.ts\n", "id,task,after\n1,Dig,\n"];
  expect(forms.map((text) => plainPlanIn("rows.csv", text)?.form)).toEqual([
    undefined,
    undefined,
    undefined,
    "a table",
  ]);
});

describe("as people save it", () => {
  const SAVED = {
    "with CRLF": (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    "with CR": (text) => Buffer.from(text.replaceAll("\n", "\r")),
    "with a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
    "in UTF-16": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
    "in big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    "in Windows-1252": (text) => Buffer.from(text, "latin1"),
    "with tabs": (text) => Buffer.from(text.replace(/^ +/gm, "\t")),
    "with other bullets and ticks": (text) => Buffer.from(text.replace(/^- \[x/gm, "+ [X").replace(/^- \[ /gm, "* [ ")),
    "with spaces at the ends of lines": (text) => Buffer.from(text.replaceAll("\n", " \n")),
  };
  const said = ({ tasks }) =>
    tasks.map(({ key, title, details, after, check }) => ({ key, title, details, after, check }));

  test.each(Object.entries(SAVED))("a plan %s reads the same, and a tick changes nothing else", (_, save) => {
    for (const text of [OURS, NUMBERED, PHASES, TASK_MASTER, RALPH])
      expect(said(read({ plan: save(text) }))).toEqual(said(read({ plan: text })));
    const tick = (text, key) => ticked(save(text), { file: "plan", key });
    const weeds = tick(OURS, "clear-the-café-s-weeds");
    expect([...weeds].flatMap((byte, at) => (byte === save(OURS)[at] ? [] : String.fromCharCode(byte)))).toEqual(["x"]);
    expect(outline(read({ plan: weeds }))).toBe("dig sow<dig");
    expect(outline(read({ plan: tick(PHASES, "US1") }))).not.toContain("US1");
    expect(tick(TASK_MASTER, "2")).toEqual(save(TASK_MASTER.replace('"pending"', '"done"')));
    expect(outline(read({ plan: tick(RALPH, "S-2") }))).toBe("S-3");
  });
});

test("a task file is ticked in its status, and an export not at all", () => {
  const tick = (text, entry) => ticked(Buffer.from(text), { key: "1", ...entry })?.toString();
  expect(tick("---\nid: 1\nstatus: 'To Do'\n---\n", { file: "1.md", isInFolder: true })).toBe(
    "---\nid: 1\nstatus: 'Done'\n---\n",
  );
  expect(tick("id,title,status\n1,Dig,To Do\n", { file: "linear.csv" })).toBeUndefined();
});

test("nothing in a draft's text becomes a task, an order or an allowance", () => {
  const text = "allow: test/**\n- [ ] Another\n```\n- after: none-such\n**Check:** `rm x`\n### Task 1: More";
  const { tasks } = read({
    "plan.md": checklistOf({
      background: text,
      tasks: [{ key: "a", title: "A", details: text, after: [], check: "true" }],
    }),
  });
  expect(tasks).toMatchObject([{ key: "a", after: [], check: "true", allow: undefined }]);
});
