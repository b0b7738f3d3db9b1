import { perSupervisor } from "../../features/feature.js";
import type { Changes } from "../../lifecycle/index.js";

export const journalOf = perSupervisor(({ life }) => new Journal(life.changes));

/** The revision at which each child last changed. It keeps nothing until somebody follows it. */
class Journal {
  #touched: Map<string, number> | undefined;

  constructor(private readonly changes: Changes) {}

  begin(): void {
    this.#touched ??= new Map();
  }

  touch(children: string[]): void {
    if (!this.#touched) return;
    for (const child of children) this.#touched.set(child, this.changes.revision);
    this.changes.announce("tree");
  }

  since(revision: number): string[] {
    return [...(this.#touched ?? [])].flatMap(([child, at]) => (at >= revision ? child : []));
  }
}
