const FEWER = "run fewer children at once (limits.concurrency, or --concurrency for a map)";
const RAISE = (flag: string): string => `raise \`ulimit ${flag}\` where it is started`;

const WAYS_OUT: Record<string, string> = {
  EMFILE: `The supervisor has reached its limit of open files. Either ${FEWER}, or ${RAISE("-n")}.`,
  ENFILE: `The system has reached its limit of open files (fs.file-max). Close other programs, or ${FEWER}.`,
  EAGAIN: `The supervisor has reached its user's or container's limit of processes. Either ${FEWER}, or ${RAISE("-u")}.`,
  ENOMEM: `The system is out of memory. Close other programs, or ${FEWER}.`,
  E2BIG: "The arguments and environment are over the system's limit (ARG_MAX). Shorten them, or unset large variables.",
};

/** As Node words them: "spawn git EMFILE", or "EMFILE: too many open files". EAGAIN means other things elsewhere. */
const SYSTEM_ERROR = /\bspawn(?:Sync)? (?:.* )?(EMFILE|ENFILE|EAGAIN|ENOMEM|E2BIG)\b|\b(EMFILE|ENFILE|ENOMEM)\b/;

/** The limit and the way out, if the text tells of a limit of the system's that was met. */
export function systemLimitIn(text: string): string | undefined {
  const [, ofSpawn, other] = SYSTEM_ERROR.exec(text) ?? [];
  return WAYS_OUT[ofSpawn ?? other ?? ""];
}

/** For an error that has no hint beside its message. */
export function withSystemLimit(message: string): string {
  const limit = systemLimitIn(message);
  return limit && !message.includes(limit) ? `${message.replace(/\.$/, "")}. ${limit}` : message;
}
