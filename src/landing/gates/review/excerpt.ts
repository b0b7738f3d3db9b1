/** The file at the top of a reviewer's copy that has the whole diff, where its prompt cannot. */
export const WHOLE_DIFF = "brood-review.diff";

const LONGEST_PATCH = 100_000;
const LONGEST_LIST = 20_000;
/** What tools write: lock files, bundles, source maps and snapshots. */
const GENERATED = /([.-]lock(\.\w+)?|\/(npm-shrinkwrap\.json|go\.sum)|\.min\.\w+|\.map|\.snap)"?$/;

/**
 * A diff for a prompt, with the altered `tests` first and generated files last. A file's patch is there whole or not at
 * all, and the small ones are the last to be left out, so that no large file can crowd out the rest.
 */
export function excerptOf(stat: string, patch: string, tests: string[] = []): { text: string; isCut: boolean } {
  const files = patch.split(/^(?=diff --git )/m).map((text) => {
    const [heading = ""] = text.split("\n", 1);
    const isTest = tests.some((path) => heading.includes(`/${path}`));
    return { text, rank: GENERATED.test(heading) ? 1 : isTest ? -1 : 0 };
  });
  let capacity = LONGEST_PATCH;
  const fitting = new Set(
    files
      .toSorted((a, b) => a.rank - b.rank || a.text.length - b.text.length)
      .filter(({ text }) => {
        if (text.length > capacity) return false;
        capacity -= text.length;
        return true;
      }),
  );
  const shown = files.filter((file) => fitting.has(file)).sort((a, b) => a.rank - b.rank);
  const isCut = shown.length < files.length || stat.length > LONGEST_LIST;
  const rest = `[${files.length - shown.length} of the files are left out here. Read them in ${WHOLE_DIFF}, at the top of your copy. That file has the whole diff, and is no part of the work.]`;
  const parts = [stat.slice(0, LONGEST_LIST), ...shown.map(({ text }) => text.replace(/\n$/, "")), isCut ? rest : ""];
  return { text: parts.filter(Boolean).join("\n"), isCut };
}
