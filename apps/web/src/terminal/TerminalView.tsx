import { useEffect, useRef, type JSX } from "react";

import { useMe } from "../api/query";
import { isPhone } from "../state/appearance";
import { useStore } from "../state/store";
import { Button } from "../ui/Button";
import { attachEmulator, type Emulator } from "./emulator";
import "./terminal.css";

/** The keys that a phone's keyboard lacks. */
const extraKeys = {
  Esc: "\x1b",
  Tab: "\t",
  "Ctrl-C": "\x03",
  "Ctrl-D": "\x04",
  "↑": "\x1b[A",
  "↓": "\x1b[B",
  "←": "\x1b[D",
  "→": "\x1b[C",
};

/** `onEnd` must stay the same function. */
export function TerminalView({
  terminal,
  isShared = false,
  onEnd,
}: {
  terminal: string;
  isShared?: boolean;
  onEnd?: (cause: string) => void;
}): JSX.Element {
  const { canChange } = useMe();
  const isNarrow = useStore(isPhone);
  const element = useRef<HTMLDivElement>(null);
  const emulator = useRef<Emulator>(undefined);
  useEffect(() => {
    if (!element.current) return;
    emulator.current = attachEmulator(element.current, terminal, canChange, (cause) =>
      onEnd?.(cause),
    );
    return emulator.current.dispose;
  }, [terminal, canChange, onEnd]);
  return (
    <>
      <div className="terminal-screen" data-shared={isShared}>
        <div ref={element} />
      </div>
      {isNarrow && canChange && (
        <div className="row extra-keys">
          {Object.entries(extraKeys).map(([label, bytes]) => (
            <Button key={label} onClick={() => emulator.current?.type(bytes)}>
              {label}
            </Button>
          ))}
        </div>
      )}
    </>
  );
}
