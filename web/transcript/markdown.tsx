import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, createContext, h, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { printable } from "../../src/failures/printable.js";
import { Code } from "./code.js";

const LONGEST_PARSED = 120_000;
const DEEPEST = 80;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** Whether Markdown is shown as it was written. */
export const Raw = createContext(false);

/** An agent's Markdown, as nodes and never as HTML. Tags stay text, and an image is only a link. */
export function Markdown({ text }: { text: string }): JSX.Element {
  const clean = printable(text);
  if (useContext(Raw) && clean) return <p class="verbatim source">{clean}</p>;
  return <div class="markdown">{parsed(clean) ?? <p class="verbatim">{clean}</p>}</div>;
}

/** Nothing, for text that is too long or too deeply nested. */
function parsed(text: string): ComponentChild[] | undefined {
  try {
    const tokens = text.length > LONGEST_PARSED ? undefined : Lexer.lex(text, { gfm: true, breaks: true });
    return tokens && fits(tokens, DEEPEST) ? nodes(tokens) : undefined;
  } catch {
    return undefined;
  }
}

/** Rendering recurses too, later, where nothing could catch its stack overflowing. */
function fits(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => fits(inner, depth - 1));
}

function nodes(tokens: Token[]): ComponentChild[] {
  return (tokens as MarkedToken[]).map((token, at) =>
    isPartOfName(token, tokens[at - 1]?.raw, tokens[at + 1]?.raw) ? token.raw : node(token),
  );
}

/** Whether marks of emphasis are likelier to be code, as in `__init__.py`, `2*3*4` or a glob. */
function isPartOfName({ type, raw }: MarkedToken, before = "", after = ""): boolean {
  if (type !== "strong" && type !== "em" && type !== "del") return false;
  const isInWord = /\w$/.test(before) || /^\.?\w/.test(after);
  const isInPath = /^[*_]+\//.test(raw) && (before.endsWith("/") || /^[/*]/.test(after));
  return isInWord || isInPath || /^(?:_\S+_$|~[^~])/.test(raw);
}

function node(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, nodes(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, nodes(token.tokens));
    case "hr":
    case "br":
      return h(token.type, null);
    case "list":
      return token.ordered ? <ol start={token.start || 1}>{nodes(token.items)}</ol> : <ul>{nodes(token.items)}</ul>;
    case "list_item":
      return <li style={token.task ? { listStyle: "none" } : undefined}>{nodes(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return <Code text={token.text} language={token.lang} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return link(token.href, nodes(token.tokens));
    case "image":
      return link(token.href, `[image: ${token.text}]`);
    case "table":
      return table(token);
    case "html":
      return token.block ? <p class="verbatim">{token.text}</p> : token.text;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? nodes(token.tokens) : token.text.replace(/&(#?\w+);/g, decoded);
  }
}

function decoded(entity: string, name: string): string {
  return Object.hasOwn(ENTITIES, name) ? String(ENTITIES[name]) : entity;
}

function link(href: string, label: ComponentChild): ComponentChild {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const row = (cells: Tokens.TableCell[]): JSX.Element => (
    <tr>
      {cells.map((cell) => h(cell.header ? "th" : "td", { style: { textAlign: cell.align } }, nodes(cell.tokens)))}
    </tr>
  );
  return (
    <table>
      <thead>{row(header)}</thead>
      <tbody>{rows.map(row)}</tbody>
    </table>
  );
}
