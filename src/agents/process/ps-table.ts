import { spawnSync } from "node:child_process";
import type { ProcessRow, ProcessTable } from "./table.js";

const SHOW_ENVIRONMENT = process.platform === "darwin" ? "-E" : "e";

/**
 * The processes of a system with no /proc, from `ps`. Start times are dates, to the second, so no boot can confuse
 * them. macOS does not show sessions; the process group, which lies within one, stands in.
 */
export const psTable: ProcessTable = {
  boot: (): string => "any",

  read(pids?: number[]): ProcessRow[] {
    return [...ps(["ppid", "pgid", "stat", "lstart"], pids)].map(([pid, columns]) => {
      const [parent, group, state = "", ...date] = columns.split(/\s+/);
      const started = Date.parse(`${date.join(" ")} UTC`);
      return { pid, started, parent: Number(parent), session: Number(group), zombie: state.startsWith("Z") };
    });
  },

  // `ps` prints the environment straight after the arguments, and a marker among those proves nothing.
  carrying(variable: string, pids: number[]): number[] {
    const holds = (text: string): boolean => text.split(" ").includes(variable);
    const suspects = [...ps(["command"], pids, [SHOW_ENVIRONMENT])].filter(([, text]) => holds(text));
    const commands = ps(
      ["command"],
      suspects.map(([pid]) => pid),
    );
    return suspects.flatMap(([pid, text]) => {
      const command = commands.get(pid);
      return command && text.startsWith(command) && holds(text.slice(command.length)) ? [pid] : [];
    });
  },

  commandOf: (pid: number): string => ps(["command"], [pid]).get(pid) ?? "",
  isPiped: (): boolean => true,
};

/** The text of the given columns, by pid. */
function ps(columns: string[], pids?: number[], flags: string[] = []): Map<number, string> {
  if (pids?.length === 0) return new Map();
  const format = ["pid", ...columns].flatMap((column) => ["-o", `${column}=`]);
  const selection = pids ? ["-p", pids.join(",")] : ["-A"];
  const { stdout, error } = spawnSync("/bin/ps", [...flags, "-ww", ...format, ...selection], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw error;
  return new Map([...stdout.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, text = ""]) => [Number(pid), text.trim()]));
}
