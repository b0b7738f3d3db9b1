// The order of tasks that wait for each other, for a job's tasks and a team's alike.

/** By key, the keys that each task comes after. One that is not among the tasks orders nothing. */
export type Order<Key> = ReadonlyMap<Key, readonly Key[]>;

/** By key, how many tasks the longest chain has that begins with it. Those in a circle or before one are missing. */
export function chainLengths<Key>(order: Order<Key>): Map<Key, number> {
  const followers = new Map([...order.keys()].map((key) => [key, 0]));
  for (const key of [...order.values()].flat())
    if (followers.has(key)) followers.set(key, (followers.get(key) ?? 0) + 1);
  const longest = new Map<Key, number>();
  const lengths = new Map([...followers].flatMap(([key, count]): [Key, number][] => (count === 0 ? [[key, 1]] : [])));
  // A map's loop also visits what is added during it.
  for (const [key, length] of lengths) {
    for (const earlier of (order.get(key) ?? []).filter((each) => followers.has(each))) {
      longest.set(earlier, Math.max(longest.get(earlier) ?? 0, length + 1));
      followers.set(earlier, (followers.get(earlier) ?? 0) - 1);
      if (followers.get(earlier) === 0) lengths.set(earlier, longest.get(earlier) ?? 1);
    }
  }
  return lengths;
}

/** The keys in the order in which to start them: the longest chain first, which puts each after all that it waits for. */
export function startingOrder<Key>(order: Order<Key>): Key[] {
  const lengths = chainLengths(order);
  return [...order.keys()].sort((a, b) => (lengths.get(b) ?? 0) - (lengths.get(a) ?? 0));
}

/** The keys of a circle, each of which comes after the next, if there is one. */
export function circleIn<Key>(order: Order<Key>): Key[] | undefined {
  const lengths = chainLengths(order);
  const follower = new Map<Key, Key>();
  for (const [key, after] of order) if (!lengths.has(key)) for (const earlier of after) follower.set(earlier, key);
  // Each task that has no length has a follower that has none, so going from one to the next comes round.
  const path = new Set<Key>();
  let key = [...order.keys()].find((each) => !lengths.has(each));
  for (; key !== undefined && !path.has(key); key = follower.get(key)) path.add(key);
  return key === undefined ? undefined : [...path].slice([...path].indexOf(key)).reverse();
}

/** These tasks, and all that they come after, directly or not. */
export function withEarlier<Key>(order: Order<Key>, keys: Key[]): Set<Key> {
  const found = new Set(keys);
  for (const key of found) for (const earlier of order.get(key) ?? []) found.add(earlier);
  return found;
}
