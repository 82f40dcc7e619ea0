import { useEffect, useState, type JSX } from "react";

import { tell } from "../api/connection";
import { TerminalView } from "../terminal/TerminalView";
import { Button } from "../ui/Button";
import { closeDialog, Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Notice";

/** Shows the engine's own login, which ends with the dialog. */
export default function LoginDialog({
  title,
  terminal,
}: {
  title: string;
  terminal: string;
}): JSX.Element {
  const [ended, setEnded] = useState("");
  useEffect(() => () => tell("terminal.close", { terminal }), [terminal]);
  const hasSucceeded = ended === "exited with status 0";
  return (
    <Dialog title={title} kind="wide">
      <div className="dialog-body">
        <p className="muted">
          This is the engine's own login. Click a link that it shows, and paste here what it asks
          for.
        </p>
        <div className="login-terminal">
          <TerminalView terminal={terminal} onEnd={setEnded} />
        </div>
        {ended && (
          <div role="status">
            <Notice tone={hasSucceeded ? "info" : "error"}>
              {hasSucceeded ? "The login has finished." : `The login ${ended}.`}
            </Notice>
          </div>
        )}
      </div>
      <div className="dialog-actions">
        <Button tone={ended ? "primary" : undefined} onClick={closeDialog}>
          {ended ? "Done" : "Cancel"}
        </Button>
      </div>
    </Dialog>
  );
}
