import type { JSX } from "react";

import { act } from "../api/connection";
import { useQuery } from "../api/query";
import { Code } from "../text/Code";
import { FormDialog } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/Notice";

/** Shows what `troupe trust` would. The daemon trusts it only if it is still the same. */
export default function TrustDialog(asked: {
  project: string;
  servers: string[];
  folder: boolean;
}): JSX.Element {
  const review = useQuery("servers.review", asked);
  const { subject = "", digest = "" } = review.data ?? {};
  return (
    <FormDialog
      title="Review before you trust"
      verb={`Trust ${subject}`}
      isWide
      isDisabled={!subject}
      submit={() => act("servers.trust", { ...asked, digest }).finally(review.reload)}
    >
      <Loaded query={review}>
        {({ text, warnings }) => (
          <>
            {warnings.map((warning) => (
              <Notice key={warning} tone="warning">
                {warning}
              </Notice>
            ))}
            {subject ? (
              <>
                <p>
                  This would run on the owner's machine, as the owner. Trust in an entry ends when
                  the entry changes.
                </p>
                <Code code={text.trimEnd()} isWhole />
              </>
            ) : (
              <p>Nothing is waiting to be trusted.</p>
            )}
          </>
        )}
      </Loaded>
    </FormDialog>
  );
}
