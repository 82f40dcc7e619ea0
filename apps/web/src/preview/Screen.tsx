import { useEffect, useRef, type JSX, type KeyboardEvent, type MouseEvent } from "react";

import { act, tell } from "../api/connection";
import type { PreviewTab } from "../api/panelTypes";
import { useMe } from "../api/query";
import { addToDraft } from "../chat/drafts";
import { attempt } from "../ui/toasts";
import { FramePlayer } from "./frames";

function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  // The preview runs on Linux, where Ctrl does what Command does on a Mac.
  return Number(altKey) + 2 * Number(ctrlKey || metaKey) + 8 * Number(shiftKey);
}

async function sendElement(
  project: string,
  tab: string,
  point: { x: number; y: number },
): Promise<void> {
  const picked = await act("preview.pick", { project, tab, ...point });
  if (!picked) return;
  const fence = "`".repeat(
    Math.max(2, ...(picked.html.match(/`+/g) ?? []).map((run) => run.length)) + 1,
  );
  addToDraft({
    text: `The element ${picked.selector} at ${picked.url}:\n${fence}html\n${picked.html}\n${fence}`,
    attachments: [],
  });
}

/** The picture of a tab, which passes on pointer and keys. With `onPicked`, a click picks an element. */
export function Screen({
  project,
  tab,
  onPicked,
}: {
  project: string;
  tab: PreviewTab;
  onPicked: (() => void) | undefined;
}): JSX.Element {
  const { canChange } = useMe();
  const canvas = useRef<HTMLCanvasElement>(null);
  const keys = useRef<HTMLTextAreaElement>(null);
  const player = useRef<FramePlayer>(undefined);
  const lastTouch = useRef<{ x: number; y: number }>(undefined);
  useEffect(() => {
    if (!canvas.current) return;
    const own = (player.current = new FramePlayer(canvas.current, project, tab.id));
    attempt(own.play());
    return () => own.stop();
  }, [project, tab.id]);

  const send = (kind: "mouse" | "key" | "text", event: object): void => {
    if (canChange) tell("preview.input", { project, tab: tab.id, kind, event });
  };
  const pointOf = ({ clientX, clientY, currentTarget }: MouseEvent): { x: number; y: number } => {
    const { left, top, width } = currentTarget.getBoundingClientRect();
    const factor = tab.width / width / (player.current?.scale ?? 1);
    return {
      x: Math.max(0, Math.round((clientX - left) * factor)),
      y: Math.max(0, Math.round((clientY - top) * factor)),
    };
  };
  const sendMouse = (type: string, event: MouseEvent, more: object = {}): void => {
    const isMove = type === "mouseMoved" || type === "mouseWheel";
    const button = isMove
      ? event.buttons & 1
        ? "left"
        : "none"
      : ["left", "middle", "right"][event.button];
    send("mouse", {
      type,
      ...pointOf(event),
      button,
      buttons: event.buttons,
      modifiers: modifiersOf(event),
      clickCount: isMove ? 0 : event.detail,
      ...more,
    });
  };
  const sendKey = (event: KeyboardEvent): void => {
    const { key, code, type, ctrlKey, metaKey, nativeEvent } = event;
    const isCommand = (ctrlKey || metaKey) && !event.getModifierState("AltGraph");
    // These reach the text field, and go from there as text.
    if (
      nativeEvent.isComposing ||
      ["Dead", "Unidentified", "Process"].includes(key) ||
      (isCommand && key === "v")
    )
      return;
    event.preventDefault();
    const text = key === "Enter" ? "\r" : /^.$/u.test(key) && !isCommand ? key : "";
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The protocol has no other way to name a key such as Backspace.
    const windowsVirtualKeyCode = event.keyCode;
    send("key", {
      type: type === "keydown" ? "keyDown" : "keyUp",
      key,
      code,
      text,
      windowsVirtualKeyCode,
      modifiers: modifiersOf(event),
    });
  };
  const sendTyped = (field: HTMLTextAreaElement): void => {
    if (field.value) send("text", { text: field.value });
    field.value = "";
  };
  return (
    <div
      className="preview-screen"
      style={{ "--aspect": tab.width / tab.height, "--width": `${tab.width}px` } as object}
    >
      <canvas
        ref={canvas}
        role="img"
        aria-label={`The page ${tab.title}`}
        className={onPicked ? "is-picking" : ""}
        onMouseDown={(event) => {
          event.preventDefault();
          if (onPicked) {
            attempt(sendElement(project, tab.id, pointOf(event)));
            onPicked();
            return;
          }
          keys.current?.focus({ preventScroll: true });
          sendMouse("mousePressed", event);
        }}
        onMouseUp={(event) => sendMouse("mouseReleased", event)}
        onMouseMove={(event) => sendMouse("mouseMoved", event)}
        onWheel={(event) => {
          const unit = event.deltaMode === 0 ? 1 : 40;
          sendMouse("mouseWheel", event, {
            deltaX: event.deltaX * unit,
            deltaY: event.deltaY * unit,
          });
        }}
        onPointerDown={(event) =>
          (lastTouch.current = event.pointerType === "touch" ? pointOf(event) : undefined)
        }
        onPointerMove={(event) => {
          const [before, now] = [lastTouch.current, pointOf(event)];
          if (!before || event.pointerType !== "touch") return;
          lastTouch.current = now;
          sendMouse("mouseWheel", event, { deltaX: before.x - now.x, deltaY: before.y - now.y });
        }}
        onContextMenu={(event) => event.preventDefault()}
      />
      {canChange && (
        <textarea
          ref={keys}
          className="visually-hidden"
          aria-label="Keys for the page. F6 leaves it."
          autoCapitalize="off"
          onKeyDown={sendKey}
          onKeyUp={sendKey}
          onInput={({ currentTarget, nativeEvent }) =>
            !nativeEvent.isComposing && sendTyped(currentTarget)
          }
          onCompositionEnd={({ currentTarget }) => sendTyped(currentTarget)}
        />
      )}
    </div>
  );
}
