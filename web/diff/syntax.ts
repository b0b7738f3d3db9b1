import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

/** A stretch of a line that is drawn in one way. */
export interface Piece {
  text: string;
  classes?: string;
}

type Lowlight = ReturnType<typeof createLowlight>;
type Node = ReturnType<Lowlight["highlight"]>["children"][number];

/** Some grammars take quadratic time on a line, and one this long is not written by hand. */
const LONGEST_LINE = 1000;

/** Made at the first diff, since the grammars take long enough to hold up the first screen. */
let lowlight: Lowlight | undefined;

/** The pieces of each line, by the syntax that the file's ending names. They are data, never HTML. */
export function highlight(lines: string[], path: string): Piece[][] {
  lowlight ??= withGrammars();
  const language = /\.(\w+)$/.exec(path)?.[1] ?? "";
  if (!lowlight.registered(language) || lines.some((line) => line.length > LONGEST_LINE))
    return lines.map((text) => [{ text }]);
  const result: Piece[][] = [[]];
  for (const { text, classes } of lowlight.highlight(language, lines.join("\n")).children.flatMap((n) => piecesOf(n))) {
    for (const [at, part] of text.split("\n").entries()) {
      if (at > 0) result.push([]);
      result.at(-1)?.push({ text: part, classes });
    }
  }
  return result;
}

function withGrammars(): Lowlight {
  const made = createLowlight({ bash, cpp, css, go, ini, java, json, python, ruby, rust, typescript, xml, yaml });
  made.registerAlias({ typescript: ["js", "jsx", "mjs", "cjs"], cpp: ["c"] });
  return made;
}

function piecesOf(node: Node, classes?: string): Piece[] {
  if (node.type === "text") return [{ text: node.value, classes }];
  if (node.type !== "element") return [];
  return node.children.flatMap((child) => piecesOf(child, [node.properties.className].flat().join(" ")));
}
