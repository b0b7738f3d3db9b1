import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "../../agents/acp/json.js";
import { messageOf, type Scope } from "../../lifecycle/index.js";
import { entryAt, readIfFile } from "../../system/no-follow.js";
import { realPath } from "../../system/paths.js";

/** A lock that has not been touched for this long is a dead process's. Claude judges so too. */
const STALE = 60_000;
/** A change behind a link gives no event. */
const INTERVAL = 1000;
const REFRESH_TOKEN = /"refresh_?token"\s*:\s*"[^"]/i;

/** Where in its folder an agent keeps its sign-in. */
export interface SignIn {
  file: string;
  /** The file or folder that it holds while it renews its token. */
  lock?: string;
  /** A file that no sandbox may leave for another. */
  banned?: string;
}

/**
 * Stand-ins for agents' folders. An agent renews its token under a lock and saves it by a rename, which both need a
 * folder that it can write. The user's own would let it add settings, so a sandbox gets a stand-in, whose sign-in and
 * lock are kept in step with the user's.
 */
export class StandIns {
  readonly #open = new Map<string, { standIn: StandIn; users: number }>();

  /** `top` is emptied of what a supervisor that died has left. */
  constructor(private readonly top: string) {
    fs.rmSync(top, { recursive: true, force: true });
    fs.mkdirSync(top, { mode: 0o700 });
    fs.writeFileSync(this.blank, "{}\n");
  }

  /** A file of settings that sets nothing. */
  get blank(): string {
    return join(this.top, "blank.json");
  }

  /** Gives the stand-in's path. Sandboxes that share one take the very same lock. */
  open(folder: string, signIn: SignIn, isShared: boolean, scope: Scope): string {
    const key = isShared ? folder : randomUUID();
    const entry = this.#open.get(key) ?? {
      standIn: new StandIn(folder, join(this.top, randomUUID()), signIn),
      users: 0,
    };
    this.#open.set(key, entry);
    entry.users++;
    scope.defer(() => {
      if (--entry.users > 0) return entry.standIn.sync();
      this.#open.delete(key);
      entry.standIn.close();
    });
    return entry.standIn.inside;
  }
}

class StandIn {
  /** The sign-in as both sides last had it. */
  #agreed: string | undefined;
  /** A lock that an agent holds on one side, and our copy of it on the other. */
  #held: { lock: string; copy: string } | undefined;
  readonly #watchers: fs.FSWatcher[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(
    private readonly outside: string,
    readonly inside: string,
    private readonly signIn: SignIn,
  ) {
    fs.mkdirSync(inside, { mode: 0o700 });
    this.sync();
    const warn = (error: unknown): void => process.emitWarning(`Cannot follow ${outside}: ${messageOf(error)}`);
    const sync = (): void => {
      try {
        this.sync();
      } catch (error) {
        warn(error);
      }
    };
    const names: unknown[] = Object.values(signIn);
    for (const folder of [outside, inside]) {
      this.#watchers.push(fs.watch(folder, (_, name) => names.includes(name) && sync()).on("error", warn));
    }
    this.#timer = setInterval(sync, INTERVAL);
  }

  /** A lock is copied before the sign-in and let go after it, so whoever takes it next finds the new token. */
  sync(): void {
    const { lock, banned } = this.signIn;
    if (this.#held && !isHeld(this.#held.lock)) this.#letGo();
    if (lock) this.#copyLock(join(this.outside, lock), join(this.inside, lock));
    this.#copySignIn();
    if (banned && !entryAt(join(this.outside, banned))) remove(join(this.inside, banned));
  }

  close(): void {
    clearInterval(this.#timer);
    for (const watcher of this.#watchers) watcher.close();
    this.#letGo();
    fs.rmSync(this.inside, { recursive: true, force: true });
  }

  #letGo(): void {
    this.#copySignIn();
    if (this.#held) remove(this.#held.copy);
    this.#held = undefined;
  }

  #copyLock(outer: string, inner: string): void {
    if (!this.#held && isHeld(outer) !== isHeld(inner)) {
      const [lock, copy] = isHeld(outer) ? [outer, inner] : [inner, outer];
      if (entryAt(copy) && !isHeld(copy)) remove(copy);
      if (entryAt(lock)?.isFile()) fs.writeFileSync(copy, "", { flag: "wx" });
      else fs.mkdirSync(copy);
      this.#held = { lock, copy };
    }
    if (!this.#held) return;
    const [lock, copy] = [entryAt(this.#held.lock), entryAt(this.#held.copy)];
    if (lock && copy && lock.mtimeMs > copy.mtimeMs + INTERVAL) fs.lutimesSync(this.#held.copy, lock.atime, lock.mtime);
  }

  #copySignIn(): void {
    const [outer, inner] = [realPath(join(this.outside, this.signIn.file)), join(this.inside, this.signIn.file)];
    const [users, own] = [readIfFile(outer), readIfFile(inner)];
    const agreed = this.#agreed;
    const isRenewed = own !== undefined && own !== agreed && !signsOut(agreed, own);
    if (users === own) this.#agreed = users;
    // If both have renewed at once, the provider has refused one of them, which may have cleared its token.
    else if (isRenewed && users !== undefined && (users === agreed || signsOut(agreed, users))) this.#save(outer, own);
    else if (users === undefined) this.#save(inner, undefined);
    // What is not whole is still being written.
    else if (isWhole(agreed, users) && (users !== agreed || own === undefined || isWhole(agreed, own))) {
      this.#save(inner, users);
    }
  }

  #save(path: string, text: string | undefined): void {
    if (text === undefined) remove(path);
    else {
      const draft = join(dirname(path), `.brood-${randomUUID()}`);
      fs.writeFileSync(draft, text, { flag: "wx", mode: 0o600 });
      fs.renameSync(draft, path);
    }
    this.#agreed = text;
  }
}

function signsOut(before: string | undefined, after: string): boolean {
  return !isWhole(before, after) || (REFRESH_TOKEN.test(before ?? "") && !REFRESH_TOKEN.test(after));
}

function isWhole(before: string | undefined, after: string): boolean {
  return before === undefined || (after !== "" && (isJson(after) || !isJson(before)));
}

function isJson(text: string): boolean {
  return parseJson(text) !== undefined;
}

function isHeld(lock: string): boolean {
  return Date.now() - (entryAt(lock)?.mtimeMs ?? 0) < STALE;
}

/** Never descends, since a sandbox could swap a folder for a link meanwhile. */
function remove(path: string): void {
  const found = entryAt(path);
  if (found?.isDirectory()) fs.rmdirSync(path);
  else if (found) fs.unlinkSync(path);
}
