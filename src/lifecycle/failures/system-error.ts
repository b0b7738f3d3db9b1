import { constants } from "node:os";

const NETWORK = /^E(?:CONN(?:REFUSED|RESET|ABORTED)|TIMEDOUT|(?:HOST|NET)(?:UNREACH|DOWN)|NETRESET)$/;

/**
 * The name of an error of this machine's own, such as "ENOSPC". Nothing for one of the network's. Node has no name
 * for some, EDQUOT among them, and gives only their number.
 */
export function localErrno(error: unknown): string | undefined {
  const { code, errno, syscall } = Object(error) as NodeJS.ErrnoException;
  const known = Object.entries(constants.errno);
  const [name] = known.find(([each]) => each === code) ?? known.find(([, number]) => -number === errno) ?? [];
  return name && NETWORK.test(name) && !String(syscall).startsWith("spawn") ? undefined : name;
}

const FILES = "Raise the limit on open files (`ulimit -n`), or run fewer children at once.";

/** For those that are the machine's fault and not the program's. */
export const ERRNO_HINTS: Partial<Record<string, string>> = {
  EDQUOT: "This user's disk quota is used up. Free some space, then send a follow-up.",
  ENOSPC: "The disk is full. Free some space, then send a follow-up.",
  ENOMEM: "The machine is out of memory. Run fewer children at once.",
  EMFILE: FILES,
  ENFILE: FILES,
};
