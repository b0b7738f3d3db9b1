import type { Environment } from "../lifecycle/driver.js";

const REDACTED = "[redacted]";
/** A shorter value would match ordinary words and numbers. */
export const SHORTEST = 8;
/** These mark a credential anywhere in a name, as in PGPASSWORD. */
const IN_A_NAME = /TOKEN(?!S|IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE|LICENSE)KEY/i;
/** These do so only as a whole word, unlike in KEYMAP or GIT_AUTHOR_NAME. */
const WORD_OF_A_NAME =
  /(?:^|[\W_])(?:KEYS?|(?:SSH)?PASS|PW|AUTH|AUTHORIZATION|CREDS?|PAT|JWT|BEARER|COOKIES?|DSN|WEBHOOK)(?:$|[\W_\d])|_PWD$|^(?:BW|OP|FASTLANE)_SESSION/i;
/** Tokens that the scanner's preset lacks: Google's, GitLab's, Stripe's, AWS's key ids, and any JSON Web Token. */
const OTHER_TOKENS =
  /\b(?:AIza[\w-]{35}|glpat-[\w.-]{20,}|[sr]k_live_\w{20,}|AKIA[A-Z\d]{16}\b(?<!EXAMPLE)|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)/g;
const FORGE_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN"];
/** `NAME=value` or `NAME: value` in a text. Without a digit, the value may be a word or a reference. */
const ASSIGNMENT = /\b([A-Z][A-Z\d_]*)["'`]? ?[=:] ?["'`]?(?![$<{])(?=[^\s"'`]{0,200}\d)([^\s"'`]{0,999}[^\s"'`.,;)])/g;

/**
 * The text without what looks like a secret, and without the values of the credentials in the environments. Call it before the
 * text is cut or escaped, since half a secret is not recognized.
 */
export async function withoutSecrets(text: string, ...environments: Environment[]): Promise<string> {
  const assigned = [...text.matchAll(ASSIGNMENT)].map(([, name = "", value]) => ({ [name]: value }));
  return redact(text, [...[...environments, ...assigned].flatMap(credentialsIn), ...(await secretsIn(text))]);
}

export function redact(text: string, secrets: string[]): string {
  const longestFirst = [...new Set(secrets)].sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** The tokens and keys in a text that are known by their form. */
export async function secretsIn(text: string): Promise<string[]> {
  return [...(isWorthScanning(text) ? await scan(text) : []), ...(text.match(OTHER_TOKENS) ?? [])];
}

/** Whether a variable is named as credentials are. */
export function namesCredential(name: string): boolean {
  return IN_A_NAME.test(name) || WORD_OF_A_NAME.test(name);
}

/** The values of the variables that are named like credentials, unless they name a file, and the password of any URL. */
export function credentialsIn(env: Environment): string[] {
  const values = Object.entries(env).flatMap(([name, value = ""]) => [
    namesCredential(name) && !/^~?(?:\/[\w.@-]+){2,}$/.test(value) ? value.trim() : "",
    /:\/\/[^\s/:@]*:([^\s/@]+)@/.exec(value)?.[1] ?? "",
  ]);
  return values.filter((value) => value.length >= SHORTEST);
}

/** The environment without the forges' tokens, also where another variable repeats one, but for those that are `granted`. */
export function withoutForgeTokens(env: Environment, granted: string[], inUse = ""): Environment {
  const tokens = [inUse, ...FORGE_TOKENS.map((name) => env[name]?.trim() ?? "")].filter(
    (token) => token.length >= SHORTEST,
  );
  // Git does not start if one of its numbered settings is missing.
  const entries = Object.entries(env).flatMap(([name, value = ""]) => {
    const isToken = FORGE_TOKENS.includes(name) || tokens.some((token) => value.includes(token));
    if (!isToken || granted.includes(name) || name === "COPILOT_GITHUB_TOKEN") return [[name, env[name]]];
    return /^GIT_CONFIG_(?:KEY|VALUE)_/.test(name) ? [[name, "brood.withheld"]] : [];
  });
  return Object.fromEntries(entries);
}

/** The scanner is slow to load, and all that it finds has a long word that is not all in lower case, or one of these marks. */
function isWorthScanning(text: string): boolean {
  if (/:\/\/[^\s/@]{0,300}@|PRIVATE KEY|hooks\.slack|xox\w-|xapp-|_authToken|(?:password|pwd)=/i.test(text))
    return true;
  return (text.match(/[\w+/=-]{32,}/g) ?? []).some((word) => /[\dA-Z]/.test(word));
}

async function scan(content: string): Promise<string[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // That rule would let a comment in the text switch the others off.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const source = { content, filePath: "text.txt", contentType: "text" as const };
  const { messages } = await lintSource({ source, options: { config: { rules }, noPhysicFilePath: true } });
  // A range can stop short of its secret's end, and a message's data then has the secret itself.
  const found = messages.flatMap(({ range, data = {} }) => {
    const { typeName: _, ...quoted } = data as Record<string, unknown>;
    const named = Object.values(quoted).filter(
      (value): value is string => typeof value === "string" && content.includes(value),
    );
    return named.length > 0 ? named : content.slice(...range);
  });
  return found.filter((secret) => secret.length >= SHORTEST);
}
