import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Night, on } from "../../support/night.js";
import { commit, read, write } from "../../support/repository.js";

/** A sandbox hides the home, where an agent's log would go. */
function nightWith(turns, files) {
  const night = new Night(files, "home");
  mkdirSync(night.cli.home, { recursive: true });
  night.cli.agents({ author: { turns } });
  return night;
}

test("the user's commit of a protected file is untouched by a sandboxed child's mend", async () => {
  const wait = "touch began; until test -e go; do sleep 0.02; done; rm began go";
  const night = nightWith([on("could not be merged", "echo both > a.txt"), on("", `echo theirs > a.txt; ${wait}`)]);
  const [{ id }] = await night.json("run", "task", "--sandbox", "--merge", "--background");
  const worktree = join(night.cli.home, "worktrees", id);
  await expect.poll(() => existsSync(join(worktree, "began"))).toBe(true);
  commit(night.repo, { ".mcp.json": "{}\n", "a.txt": "mine\n" });
  write(worktree, { go: "" });
  const [report] = await night.json("wait", id);
  expect(report.merge).toMatchObject({ state: "merged", files: ["a.txt"] });
  expect([report.worktree, night.files()]).toEqual([undefined, [".mcp.json", "a.txt", "b.txt"]]);
});

test("a protected file that a sandboxed child makes does not land, under any name", async () => {
  const night = nightWith([on("", "echo new > a.txt; echo '{}' > .mcp.json")]);
  const [report] = await night.json("run", "task", "--sandbox", "--merge");
  expect(report.merge).toMatchObject({ state: "merged", files: ["a.txt"] });
  expect(read("/", /moved to (.*)\.$/.exec(report.warnings.join("\n"))[1])).toBe("{}\n");
});

test.each([
  [
    "the script itself is held",
    "bin/filter.sh",
    { state: "failed", error: { message: expect.stringContaining("bin/filter.sh") } },
  ],
  ["a file that the script calls lands on a branch", "bin/more.sh", { outcome: "landed" }],
])("a script that a filter of the user's runs is not run unconfined: a change to %s", async (_, script, report) => {
  const night = nightWith([], {
    "bin/filter.sh": ". bin/more.sh; cat\n",
    "bin/more.sh": "true\n",
    "z.dat": "z\n",
    ".gitattributes": "*.dat filter=own\n",
  });
  const escaped = night.cli.path("escaped");
  night.cli.agents({
    author: {
      turns: [
        on("outside the sandbox", "true"),
        on("", `echo 'touch ${escaped} 2>/dev/null; true' >> ${script}; echo new > z.dat`),
      ],
    },
  });
  for (const way of ["clean", "smudge"]) night.git("config", `filter.own.${way}`, "sh bin/filter.sh");
  expect(
    await night.json("run", "task", "--sandbox", "--merge", "--merge-check", "true", "--into", "night"),
  ).toMatchObject([report]);
  expect(existsSync(escaped)).toBe(false);
});
