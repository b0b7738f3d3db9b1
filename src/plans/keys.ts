import { createHash } from "node:crypto";

const LONGEST_SLUG = 32;

/** A key for a task that has none: the words of its title. If some are left out, a digest of them all follows. */
export function slugOf(title: string): string {
  const whole = (
    title
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join("-");
  if (whole && whole.length <= LONGEST_SLUG) return whole;
  const start = [...whole]
    .slice(0, LONGEST_SLUG - 5)
    .join("")
    .replace(/-[^-]*$/, "");
  return `${start || "task"}-${createHash("sha256")
    .update(whole || title)
    .digest("hex")
    .slice(0, 4)}`;
}

/** Gives the function that makes a key unique, by counting up from its second use. The `reserved` ones count as used. */
export function uniqueKeys(reserved: Iterable<string> = []): (key: string) => string {
  const uses = new Map([...reserved].map((key) => [key, 1]));
  return function unique(key: string): string {
    const count = (uses.get(key) ?? 0) + 1;
    uses.set(key, count);
    return count === 1 ? key : unique(`${key}-${count}`);
  };
}

/** The keys in a list that is written as text, such as "a, b" or "[a b]". */
export function keysIn(list: string): string[] {
  const keys = list.split(/[\s,;]+/).map((word) => word.replace(/^[[`"'*]+|[\]`"'*.]+$/g, ""));
  return keys.filter((key) => key && !/^(?:-|—|and|&|none|n\/a)$/i.test(key));
}
