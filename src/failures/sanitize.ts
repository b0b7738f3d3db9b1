import { printable } from "./printable.js";

const MAX_BYTES = 2048;
const ELLIPSIS = "…";

/**
 * One line that is safe to store, log and show: no URL, credential, e-mail address, account or session identifier
 * or control character, and at most 2,048 bytes. File paths, model names and child ids survive.
 */
export function sanitize(text: string): string {
  // Controls go first, or one in the middle of a secret would hide it. The cut comes last, for the same reason.
  const line = printable(text).replace(/\s+/g, " ");
  const redacted = REDACTIONS.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), line);
  return cut(redacted.replace(/[\w+-]{16,}={0,2}/g, (word) => (looksRandom(word) ? "[redacted]" : word)).trim());
}

/** What follows a name in `name=value`, `name: value` or JSON, even JSON that is quoted inside JSON. */
const ASSIGNED = String.raw`\\?["']? ?[=:] ?`;
const VALUE = String.raw`(?:\\?"[^"]{0,512}"|'[^']{0,512}'|["']?[^\s"',;&)}]+)`;
const SECRET = "key|token|secret|password|passwd|passphrase|credentials?|authorization|signature";
const OWNER = "account|org|organi[sz]ation|workspace|project|tenant|user|session|request|trace";

// To stay linear, each pattern starts at a fixed word or at the start of a word, or is bounded in length.
const REDACTIONS: [RegExp, string][] = [
  [/\bfile:\/\/(?=\/)/gi, ""],
  [/[a-z][a-z\d+]{0,15}:(?:\\?\/){2}[^\s"<>]*/gi, "[url]"],
  [/(?<![\w./\\@-])(?:[a-z\d-]{1,63}\.){1,6}(?:com|net|org|ai|io|dev|cloud)(?::\d+)?\/[^\s"<>]*/gi, "[url]"],
  [/(?<![\w.+-])[\w.+-]+@(?:[a-z\d-]{1,63}\.){1,6}[a-z]{2,}/gi, "[e-mail]"],
  [/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/g, "[redacted]"],
  [/\b(cookie: ?)(?:[^\s;]+; ?){0,50}[^\s;]+/gi, "$1[redacted]"],
  [new RegExp(`((?:${SECRET})(?: provided)?${ASSIGNED})(?:(?:Bearer|Basic|Token) )?${VALUE}`, "gi"), "$1[redacted]"],
  [new RegExp(`(--[a-z-]{0,20}(?:${SECRET}) )${VALUE}`, "gi"), "$1[redacted]"],
  [/\b(Bearer )(?!token\b|auth)[\w.~+/=-]+/gi, "$1[redacted]"],
  [/(?<![\w-])eyJ[\w-]{4,}\.[\w.-]+/g, "[redacted]"],
  [/(?<![\w/-])(?:sk-|[sr]k_(?:live|test)_|gsk_|xai-(?=\w{20})|xox[a-z]-|glpat-)[\w*-]+(?:\.{3}\w+)?/g, "[redacted]"],
  [/\b(?:gh[opsur]_|github_pat_|AIza|ya29\.|A[KS]IA(?=[A-Z\d]{16}))[\w*-]{8,}/g, "[redacted]"],
  [new RegExp(`((?:${OWNER})[ ._-]?(?:id|number)${ASSIGNED})${VALUE}`, "gi"), "$1[id]"],
  [new RegExp(String.raw`\b((?:${OWNER})s?(?: id)?[ /:=]{1,2}["'\x60]?)(?=[\w-]{0,40}\d{5})[\w-]{9,}`, "gi"), "$1[id]"],
  [/\b(?:wrk|wrkspc|ses|sess|org|acc|acct|user|usr|proj|req|msg|resp)[_-](?=[a-z]{0,40}[A-Z\d])[^\W_]{5,}/g, "[id]"],
  [/\b(?:wrk|ses)_\w+/g, "[id]"],
  [/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi, "[id]"],
];

/** Names are short parts between dashes. A token has a very long part, or one where digits keep turning up. */
function looksRandom(word: string): boolean {
  return word.split(/[_-]/).some((part) => part.length >= 32 || (part.length >= 16 && part.split(/\d+/, 4).length > 3));
}

function cut(text: string): string {
  if (Buffer.byteLength(text) <= MAX_BYTES) return text;
  const room = new Uint8Array(MAX_BYTES - Buffer.byteLength(ELLIPSIS));
  return text.slice(0, new TextEncoder().encodeInto(text, room).read) + ELLIPSIS;
}
