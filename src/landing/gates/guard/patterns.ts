export type PathTest = (path: string) => boolean;

/**
 * Reads patterns as a .gitignore does: one without a slash matches at any depth, and one that matches a folder matches
 * all that is in it. Each holds from the top of the checkout, and from the `folder` of the project's settings.
 */
export async function matcherFor(patterns: string[], folder = ""): Promise<PathTest> {
  if (patterns.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const globs = patterns.flatMap((pattern) => {
    const plain = pattern.replace(/\/+$/, "");
    const glob = plain.includes("/") ? plain.replace(/^\.?\/+/, "") : `**/${plain}`;
    return [glob, `${glob}/**`];
  });
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path) || (path.startsWith(`${folder}/`) && matches(path.slice(folder.length + 1)));
}
