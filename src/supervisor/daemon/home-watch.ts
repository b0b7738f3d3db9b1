import { statSync } from "node:fs";
import { join } from "node:path";
import { BroodError, codeOf } from "../../failures/errors.js";
import { daemonFolder, socketFile } from "./address.js";

const LOOK_EVERY_MS = 500;

/**
 * Notices when a file that a daemon stands on is removed or replaced. It holds each of them open, so no new file can
 * get the same inode.
 */
export class HomeWatch {
  readonly #files: Map<string, string | undefined>;
  readonly #timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();

  constructor(
    private readonly home: string,
    private readonly onLoss: (fault: BroodError) => void,
  ) {
    const paths = [join(home, "brood.db"), socketFile(home), join(home, "lock"), join(daemonFolder(home), "lock")];
    this.#files = new Map(paths.map((path) => [path, inodeOf(path)]));
  }

  /** Whether the file at that path is still the daemon's. */
  owns(path: string): boolean {
    const inode = inodeOf(path);
    return inode === undefined || inode === this.#files.get(path);
  }

  /** Whether all is as it was. If not, `onLoss` has been told. */
  look(): boolean {
    const lost = [...this.#files.keys()].find((path) => !this.owns(path));
    if (!lost) return true;
    const message = `${lost} was removed or replaced, so the supervisor of ${this.home} ended its agents and stopped.`;
    this.onLoss(new HomeLost("unavailable", `${message} The next command starts a new one.`));
    return false;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}

export class HomeLost extends BroodError {}

/** Nothing, if the system cannot say just now: a disk that stumbles is no reason to end anybody's work. */
function inodeOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch (error) {
    return ["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "") ? "none" : undefined;
  }
}
