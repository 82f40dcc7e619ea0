import { Check, ChevronDown, Ellipsis, type LucideIcon } from "lucide-react";
import {
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type JSX,
  type KeyboardEvent,
  type ReactNode,
} from "react";

export interface MenuItem {
  label: string;
  hint?: string;
  icon?: LucideIcon;
  /** Makes it one of several choices. */
  isChosen?: boolean;
  isDangerous?: boolean;
  run: () => void;
}

interface MenuProps {
  /** What the menu is for. */
  label: string;
  /** The current choice, which the button shows in the place of an icon. */
  value?: string;
  icon?: LucideIcon;
  items: readonly (MenuItem | false | undefined)[];
  /** Is shown below the items. */
  note?: ReactNode;
  onOpen?: () => void;
  tabIndex?: number;
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const at = buttons.findIndex((each) => each === document.activeElement);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  event.stopPropagation();
  if (event.key === "Tab") event.currentTarget.hidePopover();
  if (next === undefined) return;
  event.preventDefault();
  buttons.at(next % buttons.length)?.focus();
}

export function Menu({
  label,
  value,
  icon,
  items,
  note,
  onOpen,
  tabIndex,
}: MenuProps): JSX.Element {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const popover = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);
  const shown = items.filter((item) => !!item);
  const Icon = icon ?? (value === undefined ? Ellipsis : undefined);
  useLayoutEffect(() => {
    const menu = popover.current;
    const anchor = button.current?.getBoundingClientRect();
    if (!isOpen || !menu || !anchor) return;
    const isAbove = anchor.top > innerHeight / 2;
    const left = Math.max(8, Math.min(anchor.left, innerWidth - menu.offsetWidth - 8));
    menu.style.inset = isAbove
      ? `auto auto ${innerHeight - anchor.top + 4}px ${left}px`
      : `${anchor.bottom + 4}px auto auto ${left}px`;
    if (!menu.contains(document.activeElement))
      (
        menu.querySelector<HTMLElement>("[aria-checked=true]") ?? menu.querySelector("button")
      )?.focus();
  }, [isOpen, shown.length]);
  return (
    <>
      <button
        ref={button}
        type="button"
        tabIndex={tabIndex}
        className={`button quiet ${value === undefined ? "icon-only" : "picker"}`}
        popoverTarget={id}
        aria-haspopup="menu"
        aria-label={value === undefined ? label : `${label}: ${value}`}
        title={label}
      >
        {Icon && <Icon aria-hidden />}
        {value !== undefined && (
          <>
            <span className="ellipsis">{value}</span>
            <ChevronDown aria-hidden />
          </>
        )}
      </button>
      <div
        ref={popover}
        id={id}
        popover="auto"
        className="menu"
        onKeyDown={moveFocus}
        onToggle={({ newState }) => {
          setOpen(newState === "open");
          if (newState === "open") onOpen?.();
        }}
      >
        {isOpen && (
          <div role="menu" aria-label={label}>
            {shown.map(
              ({ label: text, hint, icon: ItemIcon, isChosen, isDangerous, run }, index) => (
                <button
                  key={index}
                  type="button"
                  role={isChosen === undefined ? "menuitem" : "menuitemradio"}
                  aria-checked={isChosen}
                  className={isDangerous ? "danger" : ""}
                  onClick={() => {
                    popover.current?.hidePopover();
                    run();
                  }}
                >
                  {ItemIcon && <ItemIcon aria-hidden />}
                  <span>
                    {text}
                    {hint && <small>{hint}</small>}
                  </span>
                  {isChosen && <Check aria-hidden />}
                </button>
              ),
            )}
          </div>
        )}
        {isOpen && note}
      </div>
    </>
  );
}
