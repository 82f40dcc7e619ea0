import { LockKeyhole } from "lucide-react";
import { useEffect, type JSX } from "react";

import { connection } from "../api/connection";
import { useStore } from "../state/store";
import { DialogHost } from "../ui/Dialog";
import { asSentence } from "../ui/format";
import { Empty, Loading } from "../ui/Notice";
import { toast, Toasts } from "../ui/toasts";
import "./frame.css";
import { Workspace } from "./Workspace";

export function App(): JSX.Element {
  const { me, refusal } = useStore(connection);
  useEffect(() => {
    if (me?.linkLeftFor)
      toast({
        text: `That link is for ${me.linkLeftFor}, and is still unused. You are logged in as yourself.`,
        isError: true,
      });
  }, [me?.linkLeftFor]);
  if (refusal !== undefined)
    return (
      <main className="centered">
        <h1 className="visually-hidden">Troupe</h1>
        <Empty icon={LockKeyhole} title="You need a link to get in">
          <p role="alert">{asSentence(refusal)}</p>
          <p>
            If this is your Troupe, run <code>troupe web</code> for a new link. Otherwise ask its
            owner for an invitation.
          </p>
        </Empty>
      </main>
    );
  if (!me)
    return (
      <main className="centered">
        <Loading>Connecting to the daemon…</Loading>
      </main>
    );
  return (
    <>
      <Workspace />
      <DialogHost />
      <Toasts />
    </>
  );
}
