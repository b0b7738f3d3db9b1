// Beads' export. `blocks` orders its issues. An epic with children is no task, and any other parent comes after them.
import { type Item, type PlanFile, paragraphs, type Reading } from "../plan.js";
import { type Fields, type JsonRecord, labelled } from "../records.js";
import { statusFrom, unknownStatuses } from "../status.js";

/** What Beads keeps beside work. */
const NOT_WORK = /^(?:message|agent|role|rig|gate|event|molecule|convoy|merge-request)$/;

export function beads(file: PlanFile, all: JsonRecord[]): Reading | undefined {
  const records = all.filter(({ value }) => (value._type ?? "issue") === "issue");
  if (!records.some(({ value }) => value.issue_type) || !records.every(({ value }) => value.id)) return undefined;

  const children = new Map<string, string[]>();
  const parents = new Map<string, string[]>();
  for (const { value } of records) {
    parents.set(`${value.id}`, linked(value, "parent-child"));
    for (const parent of linked(value, "parent-child"))
      if (!children.get(parent)?.push(`${value.id}`)) children.set(parent, [`${value.id}`]);
  }
  const isEpic = ({ id, issue_type }: Fields): boolean => issue_type === "epic" && children.has(`${id}`);
  const byId = new Map(records.map(({ value }) => [`${value.id}`, value]));
  const epicAt = (id: string): Fields[] => [byId.get(id) ?? {}].filter(isEpic);
  /** To come after an open epic is to come after all that is in it, and what blocks an epic blocks that too. */
  const within = (id: string, depth = 0): string[] =>
    epicAt(id).some(({ status }) => statusFrom(status) === "open") && depth < 10
      ? (children.get(id) ?? []).flatMap((child) => within(child, depth + 1))
      : epicAt(id)[0]
        ? []
        : [id];

  const tasks = records.filter(({ value }) => !isEpic(value) && !NOT_WORK.test(`${value.issue_type}`));
  const items = tasks.map(({ value, line, fields }): Item => {
    const key = `${value.id}`;
    const epics = (parents.get(key) ?? []).flatMap(epicAt);
    const blockers = [value, ...epics].flatMap((each) => linked(each, "blocks")).flatMap((id) => within(id));
    const details = paragraphs(
      labelled("", value.description),
      labelled("Design", value.design),
      labelled("Acceptance criteria", value.acceptance_criteria),
      labelled("Notes", value.notes),
      ...epics.map(({ title }) => `This is a part of: ${title}`),
    );
    // An export may lack the issues that were closed or deleted, and Beads lets those block nothing.
    const parts = (children.get(key) ?? []).filter((id) => !linked(byId.get(id) ?? {}, "blocks").includes(key));
    const mentions = [...blockers, ...parts.flatMap((id) => within(id))].filter((id) => id !== key);
    return {
      key,
      title: `${value.title ?? key}`,
      details,
      status: statusFrom(value.status),
      after: [],
      mentions,
      file: file.name,
      line,
      fields,
    };
  });
  const others = records.filter(
    ({ value }) => NOT_WORK.test(`${value.issue_type}`) && statusFrom(value.status) === "open",
  ).length;
  return {
    form: "Beads' issues",
    items,
    notes: [
      ...unknownStatuses(tasks.map(({ value }) => value.status)),
      ...(others > 0 ? [`Its open records that are no work, such as merge requests, are left out: ${others}.`] : []),
    ],
  };
}

function linked({ dependencies }: Fields, wanted: string): string[] {
  const links: Fields[] = Array.isArray(dependencies) ? dependencies.map(Object) : [];
  return links.flatMap((link) =>
    (link.type ?? link.dependency_type) === wanted ? `${link.depends_on_id ?? link.id}` : [],
  );
}
