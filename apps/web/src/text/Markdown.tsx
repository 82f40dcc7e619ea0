// Markdown becomes elements directly, and never HTML. So markup in it stays text, and an image is
// only a link, as loading it could tell another host what the chat holds.

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, useState, type JSX, type ReactNode } from "react";

import { safeLink } from "../ui/format";
import { Code } from "./Code";

const mostParsed = 300_000;
const entities: Partial<Record<string, string>> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: "\u00a0",
};

function decodeEntities(text: string): string {
  return text.replace(
    /&(?:#(\d{1,6})|#x([\da-f]{1,5})|(amp|lt|gt|quot|apos|nbsp));/gi,
    (whole, decimal?: string, hex?: string, name?: string) =>
      name
        ? (entities[name] ?? whole)
        : String.fromCodePoint(decimal ? Number(decimal) : parseInt(hex ?? "", 16)),
  );
}

function drawAll(tokens: readonly Token[]): ReactNode {
  return tokens.map((token, index) => (
    <Fragment key={index}>{draw(token as MarkedToken)}</Fragment>
  ));
}

function drawLink(href: string, content: ReactNode): ReactNode {
  const address = safeLink(href);
  return address ? (
    <a href={address} title={address} target="_blank" rel="noreferrer">
      {content}
    </a>
  ) : (
    content
  );
}

function drawTable({ header, rows }: Tokens.Table): JSX.Element {
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]): ReactNode =>
    row.map((cell, key) =>
      createElement(tag, { key, style: { textAlign: cell.align } }, drawAll(cell.tokens)),
    );
  return (
    <div className="table-scroll" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells("th", header)}</tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>{cells("td", row)}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function draw(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 2, 6)}`, null, drawAll(token.tokens));
    case "code":
      return <Code code={token.text} language={token.lang?.split(" ")[0]} />;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, drawAll(token.tokens));
    case "list":
      return token.ordered ? (
        <ol start={token.start || 1}>{drawAll(token.items)}</ol>
      ) : (
        <ul>{drawAll(token.items)}</ul>
      );
    case "list_item":
      return <li>{drawAll(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return drawTable(token);
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return drawLink(token.href, drawAll(token.tokens));
    case "image":
      return drawLink(token.href, `[image: ${token.text || token.href}]`);
    case "text":
      return token.tokens ? drawAll(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p className="verbatim">{token.text}</p> : token.text;
    case "hr":
    case "br":
      return createElement(token.type);
    case "space":
    case "def":
      return null;
  }
}

function lex(text: string): Token[] {
  try {
    if (text.length <= mostParsed) return Lexer.lex(text, { gfm: true, breaks: true });
  } catch {
    // The text is nested too deeply, and is shown as it is.
  }
  return [{ type: "html", block: true, raw: text, text }];
}

/** Parses a text that grows, going over only its last blocks again. */
class GrowingText {
  #settled: Token[] = [];
  #source = "";

  blocksOf(text: string): Token[] {
    if (!text.startsWith(this.#source)) [this.#settled, this.#source] = [[], ""];
    const rest = lex(text.slice(this.#source.length));
    // A blank line and more text can still join the list or the quote before them.
    const done = rest.slice(0, -3);
    const all = [...this.#settled, ...rest];
    const source = this.#source + done.map((block) => block.raw).join("");
    if (text.startsWith(source))
      [this.#settled, this.#source] = [[...this.#settled, ...done], source];
    return all;
  }
}

const Block = memo(function Block({ token }: { token: Token }): ReactNode {
  return draw(token as MarkedToken);
});

export const Markdown = memo(function Markdown({
  text,
  isGrowing = false,
}: {
  text: string;
  isGrowing?: boolean;
}): JSX.Element {
  const [growing] = useState(() => new GrowingText());
  const blocks = isGrowing ? growing.blocksOf(text) : lex(text);
  return (
    <div className="markdown">
      {blocks.map((token, index) => (
        <Block key={index} token={token} />
      ))}
    </div>
  );
});
