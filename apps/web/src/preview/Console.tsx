import { Ban } from "lucide-react";
import type { JSX } from "react";

import { act } from "../api/connection";
import { useQuery } from "../api/query";
import { IconButton } from "../ui/Button";
import { attempt } from "../ui/toasts";

export function Console(target: { project: string; tab: string }): JSX.Element {
  const messages = useQuery("preview.console", target, ["preview"]).data ?? [];
  return (
    <div className="preview-console">
      <div role="log" aria-label="Console" tabIndex={0}>
        <div>
          {messages.map(({ level, text }, index) => (
            <pre key={index} className="verbatim" data-level={level}>
              {level === "input" ? `> ${text}` : text}
            </pre>
          ))}
        </div>
      </div>
      <div className="toolbar">
        <input
          className="mono grow"
          aria-label="JavaScript to run"
          placeholder="Run JavaScript in the page"
          spellCheck={false}
          onKeyDown={({ key, currentTarget: field }) => {
            if (key !== "Enter" || !field.value) return;
            attempt(act("preview.evaluate", { ...target, expression: field.value }));
            field.value = "";
          }}
        />
        <IconButton
          icon={Ban}
          label="Clear the console"
          onClick={() => attempt(act("preview.clearConsole", target))}
        />
      </div>
    </div>
  );
}
