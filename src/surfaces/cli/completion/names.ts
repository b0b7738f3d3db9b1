import type { Child } from "../../../records.js";
import { ask } from "../daemon-link.js";

export interface Candidate {
  /** Never needs quoting, since no name or id does. */
  word: string;
  about?: string;
}

/** Those of the last week, by name. A child goes by its id if it has no name of its own, or once that is being typed. */
export async function children(typed: string): Promise<Candidate[]> {
  const { children } = await ask("list", { since: "7d" });
  const uses = new Map<string | undefined, number>();
  for (const { name } of children) uses.set(name, (uses.get(name) ?? 0) + 1);
  return children.map(({ id, name, state, task }: Child) => ({
    word: name?.startsWith(typed) && uses.get(name) === 1 ? name : id,
    about: `${state}: ${task}`,
  }));
}

export async function jobs(): Promise<Candidate[]> {
  return (await ask("jobs", {})).map(({ name, project }) => ({ word: name, about: project }));
}

export async function agents(): Promise<Candidate[]> {
  const { agents } = await ask("agents", {});
  // A definition's file may call it anything.
  const plain = agents.filter(({ name }) => /^[\p{L}\p{M}\p{N}_.-]+$/u.test(name));
  return plain.map(({ name, description }) => ({ word: name, about: description }));
}

export async function requests(): Promise<Candidate[]> {
  return (await ask("requests", {})).map(({ id }) => ({ word: id }));
}
