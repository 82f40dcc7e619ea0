// The states of a view that has nothing to show, and messages within one.

import { CircleAlert, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { JSX, ReactNode } from "react";

import type { Failure } from "../api/connection";
import type { Query } from "../api/query";
import { Button } from "./Button";
import { asSentence } from "./format";

export function Spinner({ label }: { label?: string }): JSX.Element {
  return (
    <LoaderCircle
      className="spinner"
      role={label && "img"}
      aria-label={label}
      aria-hidden={!label}
    />
  );
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }): JSX.Element {
  return (
    <p className="loading" role="status">
      <Spinner /> {children}
    </p>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): JSX.Element {
  return (
    <div className="empty">
      <Icon aria-hidden className="empty-icon" />
      <h3>{title}</h3>
      {children}
    </div>
  );
}

const icons = { info: Info, warning: TriangleAlert, error: CircleAlert };

export function Notice({
  tone = "info",
  children,
  action,
}: {
  tone?: keyof typeof icons;
  children: ReactNode;
  action?: ReactNode;
}): JSX.Element {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`}>
      <Icon aria-hidden />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}

export const mayHaveRunAdvice = "It may have run. Check its effect before you repeat it.";

export function FailureNotice({
  failure,
  retry,
}: {
  failure: Failure | undefined;
  retry?: () => void;
}): ReactNode {
  return (
    failure && (
      <div role="alert">
        <Notice tone="error" action={retry && <Button onClick={retry}>Try again</Button>}>
          {asSentence(failure.message)}{" "}
          {failure.mayHaveRun && (
            <p>
              <strong>{mayHaveRunAdvice}</strong>
            </p>
          )}
        </Notice>
      </div>
    )
  );
}

/** Shows a query's answer, or that it is loading or has failed. */
export function Loaded<T>({
  query,
  loading,
  children,
}: {
  query: Query<T>;
  loading?: string;
  children: (data: T) => ReactNode;
}): JSX.Element {
  return (
    <>
      <FailureNotice failure={query.failure} retry={query.reload} />
      {query.data !== undefined
        ? children(query.data)
        : !query.failure && <Loading>{loading}</Loading>}
    </>
  );
}
