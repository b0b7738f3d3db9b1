// The forge's token. It is only ever held in memory.
import { findProgram } from "../../../config/find-program.js";
import { BroodError, type Environment } from "../../../lifecycle/index.js";
import { runGuarded } from "../../../system/guard.js";

export interface Token {
  value: string;
  /** The variable or the command that gave it. */
  source: string;
  /** Asks the source again, and says whether it has another token by now. */
  renew(): Promise<boolean>;
}

/** Where a forge's token is looked for, in order. */
export interface TokenSources {
  tokenVariables(url: URL): string[];
  tokenCommand?(url: URL): string[];
}

export async function tokenFor(kind: TokenSources, url: URL, env: Environment, signal: AbortSignal): Promise<Token> {
  const variables = kind.tokenVariables(url);
  const variable = variables.find((name) => env[name]?.trim());
  const command = kind.tokenCommand?.(url) ?? [];
  async function read(): Promise<string> {
    if (variable) return env[variable]?.trim() ?? "";
    if (!command[0] || !findProgram(command[0], { env, cwd: "/" })) return "";
    const { code, stdout } = await runGuarded({ command, cwd: "/", env }, "", signal);
    return code === 0 ? stdout.trim() : "";
  }
  const token: Token = {
    value: await read(),
    source: variable ?? `\`${command.join(" ")}\``,
    async renew() {
      const before = token.value;
      token.value = (await read()) || before;
      return token.value !== before;
    },
  };
  const waysOut = `Set ${variables[0]}${command[0] ? `, or sign in with \`${command[0]} auth login\`` : ""}.`;
  if (!token.value) throw new BroodError("usage", `There is no token for ${url.host}. ${waysOut} Nothing was pushed.`);
  if (!/^[!-~]+$/.test(token.value))
    throw new BroodError("usage", `${token.source} holds a space or another character that no token has. ${waysOut}`);
  return token;
}
