// Is loaded with the first block of code, and loads each language when it is first needed.

import { LanguageDescription, type LanguageSupport } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { classHighlighter, highlightCode } from "@lezer/highlight";

export type Token = readonly [text: string, classes: string];

/** `name` is that of a language or of a file. */
export async function loadLanguage(name: string): Promise<LanguageSupport | undefined> {
  const found =
    LanguageDescription.matchFilename(languages, name) ??
    LanguageDescription.matchLanguageName(languages, name, false) ??
    LanguageDescription.matchFilename(languages, `file.${name}`);
  return found?.load();
}

/** The tokens of each line; undefined for an unknown language. */
export async function highlight(code: string, name: string): Promise<Token[][] | undefined> {
  const support = await loadLanguage(name);
  if (!support) return undefined;
  const lines: Token[][] = [[]];
  highlightCode(
    code,
    support.language.parser.parse(code),
    classHighlighter,
    (text, classes) => lines.at(-1)?.push([text, classes]),
    () => lines.push([]),
  );
  return lines;
}
