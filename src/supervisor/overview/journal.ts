import { perSupervisor } from "../../features/feature.js";

/** The revision at which each child last changed. It keeps nothing until somebody follows it. */
export const journalOf = perSupervisor(({ life: { changes } }) => {
  let touched: Map<string, number> | undefined;
  return {
    begin: (): unknown => (touched ??= new Map()),
    touch(children: string[]): void {
      for (const child of children) touched?.set(child, changes.revision);
      if (touched) changes.announce("tree");
    },
    since: (revision: number): string[] => [...(touched ?? [])].flatMap(([child, at]) => (at >= revision ? child : [])),
  };
});
