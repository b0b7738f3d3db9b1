// What `gh issue list --json` prints, or GitHub's REST API. Anyone may have written an issue, so its text sets nothing.
import { type Item, type PlanFile, paragraphs, type Reading } from "../plan.js";
import { type JsonRecord, labelled } from "../records.js";
import { statusFrom } from "../status.js";

export function githubIssues(file: PlanFile, records: JsonRecord[]): Reading | undefined {
  const isIssue = ({ value }: JsonRecord): boolean => Number.isInteger(value.number) && typeof value.title === "string";
  if (records.length === 0 || !records.every(isIssue)) return undefined;
  const issues = records.filter(({ value }) => !value.pull_request);
  const items = issues.map(({ value, line, fields }): Item => {
    const labels = Array.isArray(value.labels) ? value.labels.map((label) => label?.name ?? label).join(", ") : "";
    const comments = Array.isArray(value.comments) ? value.comments.flatMap((comment) => comment?.body ?? []) : [];
    const details = paragraphs(labelled("", value.body), labels && `Labels: ${labels}`, labelled("Comments", comments));
    const status =
      value.closed === true || (value.state === undefined && value.closedAt) ? "finished" : statusFrom(value.state);
    return {
      key: `${value.number}`,
      title: `${value.title}`,
      issue: Number(value.number) > 0 ? Number(value.number) : undefined,
      details,
      status,
      after: [],
      file: file.name,
      line,
      fields,
    };
  });
  const pulls = records.length - issues.length;
  return { form: "GitHub's issues", items, notes: pulls > 0 ? [`Its pull requests are left out: ${pulls}.`] : [] };
}
