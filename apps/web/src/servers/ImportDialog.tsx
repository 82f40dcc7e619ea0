import type { JSX } from "react";

import { act } from "../api/connection";
import { useQuery } from "../api/query";
import { FormDialog } from "../ui/Dialog";
import { Loaded } from "../ui/Notice";

export function ImportDialog({ project }: { project: string }): JSX.Element {
  const found = useQuery("servers.otherHosts", { project });
  const hosts = found.data?.filter((host) => host.servers.length > 0 || host.isImported) ?? [];
  return (
    <FormDialog
      title="Import servers"
      verb="Save"
      isDisabled={hosts.length === 0}
      submit={(fields) =>
        act("servers.import", { project, hosts: hosts.map((host) => host.name).filter(fields) })
      }
    >
      <p>
        Troupe can use the servers of your other agents and editors. It reads their files each time,
        and copies and changes nothing.
      </p>
      <Loaded query={found}>
        {(all) =>
          hosts.length === 0 ? (
            <p className="muted">
              None of these has a server here: {all.map((host) => host.title).join(", ")}.
            </p>
          ) : (
            hosts.map(({ name, title, servers, isImported }) => (
              <label key={name} className="choice">
                <input type="checkbox" name={name} defaultChecked={isImported} />
                <span>
                  {title} <small>{servers.join(", ")}</small>
                </span>
              </label>
            ))
          )
        }
      </Loaded>
    </FormDialog>
  );
}
