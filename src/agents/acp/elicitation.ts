import type { CreateElicitationRequest, CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { type AskUser, type Choice, questionWith } from "../question.js";
import { dig, isRecord, type Json, listAt, numberAt, textAt } from "./json.js";

type Value = string | number | boolean | string[];
type Content = Record<string, Value>;

interface Field {
  name: string;
  schema: unknown;
  choices: (Choice & { value: string | boolean })[];
  /** Where any words may go, if the form is a model's question. Elsewhere they would be taken for data. */
  forWords: string | undefined;
}

const YES_OR_NO = [true, false].map((value) => ({ label: value ? "yes" : "no", value }));

/** Fills in an agent's form, with one question for each field. It is declined if what it needs gets no answer. */
export async function elicit(request: CreateElicitationRequest, ask: AskUser): Promise<CreateElicitationResponse> {
  if (request.mode !== "form") return { action: "decline" };
  const fields = fieldsOf(dig(request, "requestedSchema", "properties"));
  if (fields.length === 0) return confirm(request.message, ask);

  const content: Content = {};
  for (const field of fields) {
    const { filled, outcome } = await fill(field, `${request.message}\n${labelOf(field)}`, ask);
    Object.assign(content, filled);
    if (outcome === "cancelled") return { action: "cancel" };
    if (!filled && listAt(request, "requestedSchema", "required").includes(field.name)) return { action: "decline" };
    // Nobody is there, so the other questions would only wait as long again.
    if (outcome === "expired") return filled ? { action: "accept", content } : { action: "decline" };
  }
  return Object.keys(content).length > 0 ? { action: "accept", content } : { action: "decline" };
}

async function confirm(message: string, ask: AskUser): Promise<CreateElicitationResponse> {
  const field = { name: "agreed", schema: {}, choices: YES_OR_NO, forWords: undefined };
  const { filled, outcome } = await fill(field, message, ask);
  if (outcome === "cancelled") return { action: "cancel" };
  return filled?.agreed ? { action: "accept", content: {} } : { action: "decline" };
}

/** Asks until an answer fits the field, or none comes. */
async function fill(field: Field, text: string, ask: AskUser): Promise<{ filled?: Content; outcome: string }> {
  const { name, schema, choices, forWords } = field;
  const question = questionWith(text, choices, dig(schema, "type") === "array");
  const takesWords = forWords !== undefined;
  for (let again = ""; ; again = `That answer does not fit. ${expectedIn(field)}\n`) {
    const { outcome, text: words } = await ask({ ...question, question: again + question.question, takesWords });
    const value = outcome === "answered" ? valueIn(words, field) : undefined;
    if (value !== undefined) return { outcome, filled: { [name]: value } };
    if (takesWords) return { outcome, filled: { [forWords]: words } };
    if (outcome !== "answered") return { outcome };
  }
}

function fieldsOf(properties: unknown): Field[] {
  const all: Json = isRecord(properties) ? properties : {};
  const fields = Object.entries(all).map(([name, schema]): Field => {
    return { name, schema, choices: choicesOf(schema), forWords: fieldForWords(name, all) };
  });
  return fields.filter(({ name }) => !fields.some((other) => other.name !== name && other.forWords === name));
}

/** Claude and Codex each put a second field beside a choice, for an answer that is none of those offered. */
function fieldForWords(name: string, all: Json): string | undefined {
  if (textAt(all, `${name}_custom`, "title") === "Other") return `${name}_custom`;
  const note = Object.keys(all).find((other) => textAt(all, other, "_meta", "codex", "questionId") === name);
  return note ?? (dig(all, name, "_meta", "codex") ? name : undefined);
}

function choicesOf(schema: unknown): Field["choices"] {
  if (dig(schema, "type") === "boolean") return YES_OR_NO;
  const one = dig(schema, "items") ?? schema;
  const listed = ["enum", "oneOf", "anyOf"].flatMap((key) => listAt(one, key));
  return listed.map((choice) => {
    const value = textAt(choice) ?? textAt(choice, "const") ?? "";
    return { value, label: textAt(choice, "title") ?? value, description: textAt(choice, "description") };
  });
}

function labelOf({ name, schema }: Field): string {
  return ["title", "description"].flatMap((key) => textAt(schema, key) || []).join(" - ") || name;
}

function valueIn(words: string, { schema, choices }: Field): Value | undefined {
  const chosen = (text: string) => choiceOf(text, choices)?.value;
  const type = dig(schema, "type");
  if (type === "array") {
    const values = (chosen(words) === undefined ? words.split(",") : [words]).map(chosen);
    return values.every((value) => typeof value === "string") ? values : undefined;
  }
  if (choices.length > 0) return chosen(words);
  if (type !== "number" && type !== "integer") return words;
  const number = words.trim() === "" ? Number.NaN : Number(words);
  const isOfType = type === "integer" ? Number.isInteger(number) : Number.isFinite(number);
  const [least = number, most = number] = boundsOf(schema);
  return isOfType && least <= number && number <= most ? number : undefined;
}

function choiceOf(text: string, choices: Field["choices"]): Field["choices"][number] | undefined {
  const isSame = (other: unknown) => String(other).trim().toLowerCase() === text.trim().toLowerCase();
  const exact = choices.find(({ label }) => label === text.trim());
  return exact ?? choices.find(({ label, value }) => isSame(label) || isSame(value));
}

function boundsOf(schema: unknown): (number | undefined)[] {
  return [numberAt(schema, "minimum"), numberAt(schema, "maximum")];
}

function expectedIn({ schema, choices }: Field): string {
  const type = dig(schema, "type");
  if (choices.length > 0 || type === "array") return "Choose from the options.";
  const [least, most] = boundsOf(schema);
  const range = `${least === undefined ? "" : ` from ${least}`}${most === undefined ? "" : ` up to ${most}`}`;
  return `Give a ${type === "integer" ? "whole " : ""}number${range}.`;
}
