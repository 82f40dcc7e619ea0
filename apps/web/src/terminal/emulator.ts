// Connects an xterm.js emulator to one of the daemon's terminals.

import { FitAddon } from "@xterm/addon-fit";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { Terminal, type ITheme } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

import { act, asFailure, ask, connection, isTransient, tell } from "../api/connection";
import { prefersDark, styleNonce, theme } from "../state/appearance";
import { safeLink } from "../ui/format";
import { attempt } from "../ui/toasts";

function currentTheme(): ITheme {
  const isDark = theme.get() === "system" ? prefersDark.get() : theme.get() === "dark";
  return isDark
    ? {
        background: "#16181a",
        foreground: "#e4e6e8",
        cursor: "#5eead4",
        selectionBackground: "#2c4f4b",
      }
    : {
        background: "#ffffff",
        foreground: "#1c1f21",
        cursor: "#0f766e",
        selectionBackground: "#bfe5e0",
      };
}

// xterm.js makes `style` elements without a nonce, and sets `style` attributes as text. The content
// security policy refuses both, and the library has no option for either.
const createElement = document.createElement.bind(document) as (tag: string) => HTMLElement;
Object.assign(document, {
  createElement: (tag: string) =>
    Object.assign(createElement(tag), tag === "style" && { nonce: styleNonce }),
});
HTMLSpanElement.prototype.setAttribute = function (this: HTMLElement, name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

function openLink(_event: MouseEvent, address: string): void {
  if (safeLink(address)) open(address, "_blank", "noreferrer");
}

export interface Emulator {
  /** As if it had been typed. */
  type: (text: string) => void;
  dispose: () => void;
}

export function attachEmulator(
  element: HTMLElement,
  terminal: string,
  canType: boolean,
  onEnd: (cause: string) => void,
): Emulator {
  const screen = new Terminal({
    theme: currentTheme(),
    fontFamily: getComputedStyle(element).fontFamily,
    fontSize: 13,
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    disableStdin: !canType,
    // A link that a program has labelled could lead anywhere, so its address is shown first.
    linkHandler: {
      activate: (event, address) => {
        if (confirm(`Open ${address}?`)) openLink(event, address);
      },
    },
  });
  const fit = new FitAddon();
  screen.loadAddon(fit);
  screen.loadAddon(new WebLinksAddon(openLink));
  screen.open(element);
  const stop = new AbortController();
  const { signal } = stop;

  // The emulator answers a program's queries. It must not answer old ones, and of several pages
  // only the one that is being typed in should answer.
  let isReplaying = false;
  let isParsing = false;
  const send = (bytes: string | Uint8Array<ArrayBuffer>): void => {
    // A key's echo is its answer. Only a paste can be refused for its size.
    if (bytes.length <= 16 && connection.get().isOpen) tell("terminal.write", { terminal }, bytes);
    else attempt(act("terminal.write", { terminal }, { bytes }));
  };
  screen.onData((text) => {
    // eslint-disable-next-line no-control-regex
    const isAnswer = isParsing && /^\x1b(\[[?>]?[\d;$]*[cnRty]|[\]P])/.test(text);
    if (
      !isAnswer ||
      (!isReplaying && (document.hasFocus() || !element.closest("[data-shared=true]")))
    )
      send(text);
  });
  screen.onBinary((text) => send(Uint8Array.from(text, (each) => each.charCodeAt(0))));
  screen.attachCustomKeyEventHandler((event) => {
    const copies =
      event.ctrlKey && event.code === "KeyC" && (event.shiftKey || screen.hasSelection());
    if (copies && event.type === "keydown") {
      event.preventDefault();
      attempt(navigator.clipboard.writeText(screen.getSelection()));
      screen.clearSelection();
    }
    return !copies;
  });

  // Whoever last used a terminal gives it their size, and the others follow.
  const offerSize = (): void => {
    const size = fit.proposeDimensions();
    if (canType && size && size.cols > 1)
      tell("terminal.resize", { terminal, columns: size.cols, rows: size.rows });
  };
  const observer = new ResizeObserver(offerSize);
  screen.textarea?.addEventListener("focus", offerSize);
  const unsubscribes = [theme, prefersDark].map((store) =>
    store.subscribe(() => (screen.options.theme = currentTheme())),
  );

  const follow = async (): Promise<void> => {
    for (let after: number | undefined; !signal.aborted;) {
      // A hidden page draws slowly, and would hold the program up.
      if (document.hidden)
        await new Promise((resolve) =>
          document.addEventListener("visibilitychange", resolve, { once: true, signal }),
        );
      let output = new Uint8Array();
      try {
        const { end, startsOver, columns, rows, ended } = await ask(
          "terminal.read",
          { terminal, after },
          { signal, onBytes: (bytes) => (output = bytes) },
        );
        if (startsOver) screen.reset();
        screen.resize(columns, rows);
        if (after === undefined) observer.observe(element);
        [isParsing, isReplaying, after] = [true, startsOver, end];
        await new Promise<void>((resolve) => screen.write(output, resolve));
        isParsing = isReplaying = false;
        if (ended) {
          onEnd(ended);
          return;
        }
      } catch (thrown) {
        if (!isTransient(asFailure(thrown))) {
          onEnd("is gone");
          return;
        }
      }
    }
  };
  void follow();
  if (canType) requestAnimationFrame(() => screen.focus());
  return {
    type: (text) => {
      screen.input(text);
      screen.focus();
    },
    dispose: () => {
      stop.abort();
      observer.disconnect();
      for (const unsubscribe of unsubscribes) unsubscribe();
      screen.dispose();
    },
  };
}
