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

/** For a disk that takes no more. `fail` knows the hints for the limits on files, processes and memory. */
export const ERRNO_HINTS: Partial<Record<string, string>> = {
  EDQUOT: "This user's disk quota is used up. Free some space, then send a follow-up.",
  ENOSPC: "The disk is full. Free some space, then send a follow-up.",
};
