import { parseJson } from "../json.js";

/** One failed attempt at a provider, as OpenCode logs it. */
export interface Diagnostic {
  at: number;
  session: string;
  /** It was a request of OpenCode's own, such as for a title, and not the turn's. */
  side: boolean;
  providerId: string | undefined;
  modelId: string | undefined;
  /** Raw: it can hold addresses and account ids. */
  text: string;
}

/** Anything but a well-formed `stream error` record at level ERROR gives nothing. */
export function parseDiagnostic(line: string): Diagnostic | undefined {
  const fields = line.startsWith("timestamp=") ? parseFields(line) : undefined;
  if (fields?.get("level") !== "ERROR" || fields.get("message") !== "stream error") return undefined;
  const timestamp = fields.get("timestamp") ?? "";
  const at = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(timestamp) ? Date.parse(timestamp) : Number.NaN;
  const session = fields.get("session.id");
  const text = ERROR_KEYS.map((key) => fields.get(key)).find(Boolean);
  if (Number.isNaN(at) || !session || !text) return undefined;
  const side = fields.get("small") === "true" || fields.get("agent") === "title";
  const model = { providerId: fields.get("providerID"), modelId: fields.get("modelID") };
  return { at, session, side, ...model, text: text.replace(/^AI_\w+Error: /, "") };
}

const ERROR_KEYS = ["error.error", "error.error.message", "error.message", "error"];

/** `key=value` pairs between single spaces, where a value is bare or a JSON string. A key may come only once. */
function parseFields(line: string): Map<string, string> | undefined {
  const fields = new Map<string, string>();
  const field = /([\w.-]+)=("(?:[^"\\]|\\.)*"|[^\s"]*)(?: |$)/y;
  while (field.lastIndex < line.length) {
    const [, key, written] = field.exec(line) ?? [];
    const value = written?.startsWith('"') ? (parseJson(written) as string | undefined) : written;
    if (key === undefined || value === undefined || fields.has(key)) return undefined;
    fields.set(key, value);
  }
  return fields;
}
