import { ExternalLink } from "lucide-react";
import { useEffect, useState, type JSX } from "react";

import { act, asFailure, type Failure } from "../api/connection";
import { fieldsOf, textOf } from "../api/json";
import type { OfServer } from "../api/operations";
import { Button } from "../ui/Button";
import { closeDialog, Dialog, Field, useAction } from "../ui/Dialog";
import { safeLink } from "../ui/format";
import { FailureNotice, Loading } from "../ui/Notice";
import { toast } from "../ui/toasts";

export function ServerLoginDialog({
  target: { project, server },
}: {
  target: OfServer;
}): JSX.Element {
  const [issuer, setIssuer] = useState("");
  const [state, setState] = useState<{ link?: string | null; failure?: Failure }>({});
  const [typed, setTyped] = useState("");
  const pasting = useAction();
  useEffect(() => {
    const stop = new AbortController();
    const onReport = (report: unknown): void => {
      setState({ link: safeLink(textOf(fieldsOf(report).link)) });
    };
    act("servers.logIn", { project, server, issuer }, { signal: stop.signal, onReport }).then(
      () => {
        closeDialog();
        toast({ text: `Logged in to ${server}.` });
      },
      (thrown: unknown) => {
        if (!stop.signal.aborted) setState({ failure: asFailure(thrown) });
      },
    );
    return () => stop.abort();
  }, [project, server, issuer]);
  const { link, failure } = state;
  const asksForIssuer = failure?.message.includes("--issuer") === true;
  return (
    <Dialog title={`Log in to ${server}`}>
      <form
        className="dialog-body"
        onSubmit={(event) => {
          event.preventDefault();
          if (asksForIssuer) setIssuer(typed.trim());
          else pasting.run(() => act("servers.pasteRedirect", { project, address: typed }));
        }}
      >
        <FailureNotice failure={failure ?? pasting.failure} />
        {!link && !failure && <Loading>Asking the server where to log in…</Loading>}
        {link && (
          <div>
            <a className="button primary" href={link} target="_blank" rel="noreferrer">
              <ExternalLink aria-hidden /> Log in at {new URL(link).host}
            </a>
          </div>
        )}
        {(link ?? asksForIssuer) && (
          <>
            <Field
              label={
                asksForIssuer
                  ? "The authorization server that may get the entry's secret"
                  : "The address where the login ended"
              }
              hint={
                !asksForIssuer &&
                "Only if Troupe runs on another machine: the login then ends at a page that does not load. Paste that page's address here."
              }
            >
              <input
                required
                autoComplete="off"
                spellCheck={false}
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
            </Field>
            <div>
              <Button type="submit">Continue</Button>
            </div>
          </>
        )}
      </form>
    </Dialog>
  );
}
