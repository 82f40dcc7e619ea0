import { Copy } from "lucide-react";
import { useEffect, useState, type JSX, type ReactNode } from "react";

import { Button, IconButton } from "../ui/Button";
import { counted } from "../ui/format";
import { copyText } from "../ui/toasts";
import type { Token } from "./highlight";
import "./text.css";

const mostHighlighted = 60_000;
const mostAtFirst = 30_000;

/** Gives a function that draws one line, plainly until the highlighter has been through it. */
export function useHighlighting(
  code: string,
  language: string,
): (line: string, index: number) => ReactNode {
  const [lines, setLines] = useState<Token[][]>();
  useEffect(() => {
    if (!language || code.length > mostHighlighted) return;
    let isCurrent = true;
    // Code that is still streaming in is highlighted when it pauses.
    const timer = setTimeout(() => {
      import("./highlight")
        .then(({ highlight }) => highlight(code, language))
        .then(
          (found) => {
            if (isCurrent) setLines(found);
          },
          () => undefined,
        );
    }, 30);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [code, language]);
  return (line, index) => {
    const tokens = lines?.[index];
    if (tokens?.map(([text]) => text).join("") !== line) return line;
    return tokens.map(([text, classes], at) =>
      classes ? (
        <span key={at} className={classes}>
          {text}
        </span>
      ) : (
        text
      ),
    );
  };
}

interface CodeProps {
  code: string;
  language?: string;
  /** For what somebody is asked to approve: nothing is cut off, or hidden to the right. */
  isWhole?: boolean;
}

export function Code({ code, language = "", isWhole = false }: CodeProps): JSX.Element {
  const [showsAll, setShowsAll] = useState(isWhole);
  const shown = showsAll ? code : code.slice(0, mostAtFirst);
  const draw = useHighlighting(shown, language);
  return (
    <div className={isWhole ? "code whole" : "code"}>
      <pre tabIndex={0}>
        <code>
          {language
            ? shown.split("\n").map((line, index) => (
                <span key={index}>
                  {index > 0 && "\n"}
                  {draw(line, index)}
                </span>
              ))
            : shown}
        </code>
      </pre>
      <IconButton icon={Copy} label="Copy" onClick={() => copyText(code)} />
      {shown.length < code.length && (
        <Button onClick={() => setShowsAll(true)}>
          Show {counted(code.length - shown.length, "more character")}
        </Button>
      )}
    </div>
  );
}
