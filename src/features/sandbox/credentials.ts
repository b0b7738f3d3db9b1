import type { Environment } from "../../lifecycle/index.js";
import { namesCredential } from "../../system/secrets.js";

const SWITCH = /^(?:|0|1|true|false)$/i;
const VALUES = [
  /:\/\/[^\s/@:]*:[^\s/@]+@/,
  /https?:\/\/[\w-]{20,}@/,
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /(?:password|passwd|[;\s]pwd|secret|token|(?:api|access|account)[_-]?key|[?&](?:sig|key))["']?\s*[=:]\s*["']?[^\s"'/]{4}/i,
  /\bauthorization["']?\s*[=:]|\bbearer [\w.~+/=-]{8}/i,
  /(?<![\w/.-])(?:sk-|[sr]k_(?:live|test)_|xox[a-z]-|glpat-|gh[opsur]_|github_pat_|AIza|ya29\.|A[KS]IA)[\w-]{16}/,
  /(?<![\w/.-])(?:(?:npm|hf|gsk)_[^\W_]{30}|eyJ[\w-]{8,}\.eyJ)/,
  /hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\//,
];
/** Git does not start if one of these is missing. */
const GIT_SETTING = /^GIT_CONFIG_(?:KEY|VALUE)_(\d+)$/;

/** The environment, less the variables that look like credentials by name or by value and are not `granted`. */
export function withoutCredentials(env: Environment, granted: (name: string) => boolean): Environment {
  const entries = Object.entries(env).flatMap(([name, value = ""]) => {
    if (env[name] === undefined) return [];
    if (granted(name)) return [[name, value]];
    const number = GIT_SETTING.exec(name)?.[1];
    if (number === undefined) return isCredential(name, value) ? [] : [[name, value]];
    const setting = `${env[`GIT_CONFIG_KEY_${number}`]}=${env[`GIT_CONFIG_VALUE_${number}`]}`;
    return [[name, holdsCredential(setting) ? "brood.withheld" : value]];
  });
  return Object.fromEntries(entries);
}

function isCredential(name: string, value: string): boolean {
  return !SWITCH.test(value) && (namesCredential(name) || holdsCredential(value));
}

function holdsCredential(value: string): boolean {
  return VALUES.some((pattern) => pattern.test(value));
}
