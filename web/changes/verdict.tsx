import type { JSX } from "preact";
import { printable } from "../../src/failures/printable.js";
import { counted, spelledOut } from "../../src/format.js";
import type { Merge } from "../../src/records.js";
import { Icon } from "../parts/icon.js";
import { Output } from "../transcript/code.js";

/** How a merge went, or would go: in a sentence, and then the files that conflict or what the check wrote. */
export function Verdict({ merge }: { merge: Merge }): JSX.Element {
  const isGood = merge.state === "merged" || merge.state === "unchanged";
  return (
    <>
      <p class="headline">
        <Icon name={isGood ? "completed" : "failed"} />
        {printable(sentenceOf(merge))}
      </p>
      {merge.state === "conflict" && (
        <ul class="conflicts" aria-label="Conflicts">
          {merge.files.map((file) => (
            <li key={file}>{spelledOut(file)}</li>
          ))}
        </ul>
      )}
      {"output" in merge && merge.output && <Output text={merge.output} />}
      {merge.warnings?.map((warning) => (
        <p key={warning} class="facts verbatim">
          {printable(warning)}
        </p>
      ))}
    </>
  );
}

export function sentenceOf(merge: Merge): string {
  const into = merge.branch ? ` into ${merge.branch}` : "";
  const branch = merge.branch ?? "the branch";
  switch (merge.state) {
    case "merged":
      return merge.dryRun ? `It has no conflicts with ${branch}.` : `Merged${into}, as ${merge.commit.slice(0, 8)}.`;
    case "unchanged":
      return `Nothing to merge${into}`;
    case "conflict":
      return merge.with === "commits"
        ? `It conflicts with ${branch} in ${counted(merge.files.length, "file")}.`
        : "Your checkout has uncommitted changes in its way. Commit or stash them, and merge again.";
    default:
      return `${merge.dryRun ? "It cannot be" : "Not"} merged${into}: ${merge.reason}`;
  }
}
