import { CircleAlert } from "lucide-react";
import { Component, Fragment, Suspense, type JSX, type ReactNode } from "react";

import type { Project } from "../api/operations";
import { useMe } from "../api/query";
import { isPhone } from "../state/appearance";
import { panelsOf, useRoute, type PanelName } from "../state/route";
import { preference, useStore } from "../state/store";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/Notice";
import { PanelContext } from "../ui/Panel";
import { panelsFor } from "./panels";

/** Keeps one panel's failure from taking the others with it. */
class FailureBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(thrown: unknown): { message: string } {
    return { message: String(thrown) };
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    return (
      <Empty icon={CircleAlert} title="This panel has failed">
        <p>{this.state.message}</p>
        <Button onClick={() => location.reload()}>Reload the page</Button>
      </Empty>
    );
  }
}

/** Each panel's share of the width. */
const weights = preference<Partial<Record<PanelName, number>>>("panel widths", {});

/** Moves the border between two panels, by pointer or with the arrow keys. */
function Resizer({ left, right }: { left: PanelName; right: PanelName }): JSX.Element {
  const all = useStore(weights);
  const sum = (all[left] ?? 1) + (all[right] ?? 1);
  const share = (all[left] ?? 1) / sum;
  const setShare = (wanted: number): void => {
    const kept = Math.min(0.8, Math.max(0.2, wanted));
    weights.set({ ...all, [left]: sum * kept, [right]: sum * (1 - kept) });
  };
  return (
    <div
      className="resizer"
      role="separator"
      aria-orientation="vertical"
      aria-label={`Width of the ${left} panel`}
      aria-valuenow={Math.round(share * 100)}
      tabIndex={0}
      onKeyDown={({ key }) => {
        if (key === "ArrowLeft" || key === "ArrowRight")
          setShare(share + (key === "ArrowLeft" ? -0.04 : 0.04));
      }}
      onDoubleClick={() => setShare(0.5)}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget: border, pointerId, clientX }) => {
        const start = border.previousElementSibling?.getBoundingClientRect().left ?? 0;
        const end = border.nextElementSibling?.getBoundingClientRect().right ?? 1;
        if (border.hasPointerCapture(pointerId)) setShare((clientX - start) / (end - start));
      }}
    />
  );
}

export function PanelRow({ project }: { project: Project }): JSX.Element {
  useStore(isPhone);
  const offered = panelsFor(useMe().canChange);
  const named = panelsOf(useRoute()).flatMap((name) =>
    offered.filter((panel) => panel.name === name),
  );
  const shown = named.length > 0 ? named : offered.slice(0, 1);
  const all = useStore(weights);
  return (
    <div className="panel-row">
      {shown.map(({ name, title, view: View }, index) => {
        const left = shown[index - 1]?.name;
        return (
          <Fragment key={`${project.path} ${name}`}>
            {left && <Resizer left={left} right={name} />}
            <section
              className="panel"
              aria-label={title}
              tabIndex={-1}
              style={{ flexGrow: 100 * (all[name] ?? 1) }}
            >
              <PanelContext value={name}>
                <FailureBoundary>
                  <Suspense fallback={<Loading />}>
                    <View project={project} />
                  </Suspense>
                </FailureBoundary>
              </PanelContext>
            </section>
          </Fragment>
        );
      })}
    </div>
  );
}
