import { ArrowDown } from "lucide-react";
import {
  useCallback,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
  type JSX,
  type SyntheticEvent,
} from "react";
import { Virtualizer } from "virtua";

import { useStore } from "../state/store";
import { Button } from "../ui/Button";
import { outbox } from "./outbox";
import { RowView } from "./RowView";
import type { ChatView } from "./subscription";
import type { Row } from "./transcript";

const nearEndPixels = 32;
const nearStartPixels = 1500;

/** The height that the element can be scrolled by. */
const scrollRange = (element: Element): number => element.scrollHeight - element.clientHeight;

/** Draws only the rows in sight, and stays at the end until the reader scrolls away from it. */
export function TranscriptView({
  view,
  rows,
  loadEarlier,
}: {
  view: ChatView;
  rows: readonly Row[];
  loadEarlier: () => void;
}): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const position = useRef({
    top: 0,
    range: 0,
    lastResizeMs: 0,
    lastInputMs: -Infinity,
    followsEnd: true,
  });
  const [followsEnd, setFollowsEnd] = useState(true);
  const follow = (follows: boolean): void => {
    setFollowsEnd((position.current.followsEnd = follows));
  };
  const lastPrompt = rows.findLast((row) => row.kind === "prompt")?.key;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const observer = new ResizeObserver(() => {
      Object.assign(position.current, {
        range: scrollRange(element),
        lastResizeMs: performance.now(),
      });
      if (position.current.followsEnd) element.scrollTop = element.scrollHeight;
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (position.current.followsEnd && scroller.current)
      scroller.current.scrollTop = scroller.current.scrollHeight;
  }, [lastPrompt]);
  useEffect(() => {
    const element = scroller.current;
    if (!view.hasEarlier || !element) return;
    if (
      element.scrollHeight <= element.clientHeight ||
      (!position.current.followsEnd && element.scrollTop < nearStartPixels)
    )
      loadEarlier();
  }, [view.hasEarlier, rows, loadEarlier]);

  // Whoever sends a prompt wants to see its answer.
  const isSending = useStore(outbox).some(
    ({ chat, failure }) => chat === view.status?.chat.id && !failure,
  );
  const jumpToEnd = useCallback((): void => {
    // The reader's earlier input no longer explains a move.
    Object.assign(position.current, { followsEnd: true, lastInputMs: -Infinity });
    if (scroller.current) scroller.current.scrollTop = scroller.current.scrollHeight;
  }, []);
  useEffect(() => {
    if (isSending) jumpToEnd();
  }, [isSending, jumpToEnd]);

  const noteInput = ({ timeStamp }: SyntheticEvent): void => {
    position.current.lastInputMs = timeStamp;
  };
  const onScroll = ({ timeStamp }: SyntheticEvent): void => {
    if (!scroller.current) return;
    const { scrollTop } = scroller.current;
    const range = scrollRange(scroller.current);
    const before = position.current;
    // The list also moves up by itself when rows turn out smaller than it had guessed: together
    // with the change of its height or, on iOS, a little later.
    const isSettled = range === before.range && timeStamp - before.lastResizeMs > 500;
    const isByReader = isSettled || timeStamp - before.lastInputMs < 500;
    if (range - scrollTop < nearEndPixels) follow(true);
    else if (scrollTop < before.top && isByReader) follow(false);
    else if (before.followsEnd && !isByReader) scroller.current.scrollTop = range;
    Object.assign(position.current, { top: scrollTop, range });
    if (!position.current.followsEnd && scrollTop < nearStartPixels) loadEarlier();
  };
  const { chat, branch } = view.status ?? {};
  const isUndone = ({ turn }: Row): boolean =>
    turn > 0 &&
    turn <= (chat?.turns ?? 0) &&
    !branch?.some(([first, last]) => turn >= first && turn <= last);
  return (
    <div className="transcript-frame">
      <div
        ref={scroller}
        className="transcript"
        role="region"
        aria-label="Transcript"
        tabIndex={0}
        onScroll={onScroll}
        onWheel={noteInput}
        onTouchMove={noteInput}
        onKeyDown={noteInput}
        onPointerDown={noteInput}
        // A row that is unfolded should stay where it is.
        onClick={({ target }) => {
          if (
            chat?.state === "idle" &&
            (target as Element).closest(".fold-summary[aria-expanded=false]")
          )
            follow(false);
        }}
      >
        <Virtualizer scrollRef={scroller} data={rows} shift={view.wasPrepended} bufferSize={600}>
          {(row) => (
            <RowView
              key={row.key}
              row={row}
              version={row.version}
              isHead={row.turn === chat?.head && chat.state === "idle"}
              isUndone={isUndone(row)}
            />
          )}
        </Virtualizer>
      </div>
      {!followsEnd && (
        <Button
          icon={ArrowDown}
          className="jump-to-end"
          onClick={() => {
            jumpToEnd();
            follow(true);
          }}
        >
          Latest
        </Button>
      )}
    </div>
  );
}
