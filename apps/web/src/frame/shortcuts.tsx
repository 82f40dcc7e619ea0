import { useEffect } from "react";

import { newChat } from "../chat/actions";
import { focusPrompt } from "../chat/drafts";
import { QuickOpen } from "../files/QuickOpen";
import { navigate, route, togglePanel, withPanel, type PanelName } from "../state/route";
import { Dialog, openDialog } from "../ui/Dialog";

export const commandKey = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

const listed = [
  [`${commandKey} K`, "Open the command palette. In a terminal, add Shift."],
  [`${commandKey} P`, "Open a file"],
  ["Alt N", "Start a new chat"],
  ["Alt I", "Go to the prompt"],
  ["Alt A", "Go to the request that waits"],
  ["Alt 1 to 0", "Open or close a panel"],
  ["F6", "Go to the next panel, also out of a terminal or an editor"],
  ["Enter", "Send the prompt. With Shift, begin a new line."],
] as const;

export function showShortcuts(): void {
  openDialog(
    <Dialog title="Keyboard shortcuts">
      <div className="dialog-body">
        <dl className="facts">
          {listed.map(([keys, effect]) => (
            <div key={keys}>
              <dt>
                <kbd>{keys}</kbd>
              </dt>
              <dd>{effect}</dd>
            </div>
          ))}
        </dl>
        <a href="/licenses.txt" target="_blank">
          Licences of the page's libraries
        </a>
      </div>
    </Dialog>,
  );
}

function focusNextRegion(step: number): void {
  const regions = [...document.querySelectorAll<HTMLElement>(".sidebar input, .panel")].filter(
    (each) => each.checkVisibility(),
  );
  const at = regions.findIndex((each) => each.contains(document.activeElement));
  regions.at((at + step) % regions.length)?.focus();
}

export function useShortcuts(panels: readonly PanelName[], openPalette: () => void): void {
  useEffect(() => {
    const actionFor = ({
      key,
      code,
      altKey,
      ctrlKey,
      metaKey,
      shiftKey,
      target,
    }: KeyboardEvent): (() => void) | undefined => {
      // A shell has uses of its own for Ctrl and Alt.
      const isInTerminal = target instanceof Element && target.closest(".xterm") !== null;
      if (key === "F6") return () => focusNextRegion(shiftKey ? -1 : 1);
      if (key.toLowerCase() === "k" && (metaKey || (ctrlKey && (shiftKey || !isInTerminal))))
        return openPalette;
      if (key === "p" && (metaKey || (ctrlKey && !isInTerminal)))
        return () => openDialog(<QuickOpen project={route.get().project} />);
      // On a Mac, Alt with a letter or a digit types a character.
      const isTyping =
        commandKey === "⌘" &&
        !ctrlKey &&
        (target instanceof HTMLTextAreaElement ||
          target instanceof HTMLInputElement ||
          (target as HTMLElement).isContentEditable);
      if (!altKey || metaKey || isInTerminal || isTyping || (ctrlKey && commandKey !== "⌘"))
        return undefined;
      const panel = /^Digit\d$/.test(code) ? panels[(Number(code.slice(5)) + 9) % 10] : undefined;
      if (panel) return () => togglePanel(panel);
      if (code === "KeyN") return () => newChat();
      if (code === "KeyI")
        return () => {
          navigate(withPanel("chat"));
          focusPrompt();
        };
      return code === "KeyA"
        ? () => document.querySelector<HTMLElement>(".request-body")?.focus()
        : undefined;
    };
    const onKeyDown = (event: KeyboardEvent): void => {
      const action = document.querySelector("dialog[open]") ? undefined : actionFor(event);
      if (!action) return;
      event.preventDefault();
      event.stopPropagation();
      action();
    };
    addEventListener("keydown", onKeyDown, true);
    return () => removeEventListener("keydown", onKeyDown, true);
  }, [panels, openPalette]);
}
