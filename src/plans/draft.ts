// What an agent is asked for when it drafts a plan, and the checklist that is made of its answer.
import { paragraphs } from "./plan.js";

export interface Draft {
  background: string;
  tasks: { key: string; title: string; details: string; after: string[]; check: string }[];
}

const line = { type: "string", pattern: "^[^\\r\\n]*\\S[^\\r\\n]*$", maxLength: 500 };
const key = { type: "string", pattern: "^[a-z][a-z0-9-]{0,31}$" };

export const DRAFT_SCHEMA = {
  type: "object",
  properties: {
    background: { type: "string" },
    tasks: {
      type: "array",
      minItems: 1,
      maxItems: 200,
      items: {
        type: "object",
        properties: {
          key,
          title: line,
          details: { type: "string" },
          after: { type: "array", items: key },
          check: line,
        },
        required: ["key", "title", "check"],
        additionalProperties: false,
      },
    },
  },
  required: ["tasks"],
  additionalProperties: false,
};

export function promptForDraft(goal: string): string {
  return paragraphs(
    "Study this repository, and draft a plan for the goal below. Change nothing.",
    "Other agents will do the tasks, each in a checkout of its own and knowing only its task and the `background`. " +
      "Make each task small enough for one commit, and such that the project's tests pass once it is done, so keep a " +
      "test together with its code. Give each a short `key`, a `title` that would do as a commit's subject, and " +
      "`details` that name the files and say what done means. In `after`, name only the tasks whose work it needs, " +
      "since the others run beside it. Its `check` is one shell command that fails now and passes once it is done.",
    `The goal:\n\n${goal}`,
  );
}

/** In our own form. No text of the agent's can become a task or a field there, least of all an `allow`. */
export function checklistOf({ background = "", tasks }: Partial<Draft> & Pick<Draft, "tasks">): string {
  const items = tasks.map(({ key, title, details = "", after = [], check }) => {
    const lines = [
      ...inert(details),
      ...(after.length > 0 ? [`after: ${after.join(", ")}`] : []),
      `check: ${withoutLineBreaks(check)}`,
    ];
    return [`- [ ] ${key}: ${withoutLineBreaks(title)}`, ...lines.map((each) => each && `      ${each}`)].join("\n");
  });
  return `${paragraphs(inert(background).join("\n"), items.join("\n"))}\n`;
}

/** Quotes each line that a reader would take for more than text. */
function inert(text: string): string[] {
  const isActive =
    /^\s*(?:(?:[-*+•]|\d+[.)])\s+)?(?:\[.?\]|#|`{3}|~{3}|<!--|---|[*_]*(?:after|check|verify|allow|dep\w*|blocked)[\w *]{0,6}:)/iu;
  const trimmed = text.trim().replaceAll("\u00a0", " ");
  const lines = trimmed ? trimmed.split(/\r\n?|\n/) : [];
  return lines.map((each) => (isActive.test(each) ? `> ${each.trim()}` : each.trimEnd()));
}

function withoutLineBreaks(text: string): string {
  return text.replace(/[\r\n\u2028\u2029]+/g, " ").trim();
}
