const lastInLine = new Map<string, Promise<unknown>>();

/** Does the jobs for one path one at a time, in order: where two meet, git's own locks fail and do not wait. */
export async function exclusively<Value>(path: string, job: () => Promise<Value>): Promise<Value> {
  const done = (lastInLine.get(path) ?? Promise.resolve()).then(job, job);
  lastInLine.set(path, done);
  try {
    return await done;
  } finally {
    if (lastInLine.get(path) === done) lastInLine.delete(path);
  }
}
