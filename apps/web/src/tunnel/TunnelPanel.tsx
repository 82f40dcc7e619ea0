import { Copy, Globe, Smartphone } from "lucide-react";
import { useState, type JSX } from "react";
import { encode } from "uqr";

import { act } from "../api/connection";
import type { Tunnel } from "../api/panelTypes";
import { useMe, useQuery } from "../api/query";
import type { PanelProps } from "../frame/panels";
import { Button } from "../ui/Button";
import { Dialog, Field, FormDialog, openDialog } from "../ui/Dialog";
import { asSentence, formatTime, safeLink } from "../ui/format";
import { Empty, Loaded, Loading, Notice } from "../ui/Notice";
import { PanelHead } from "../ui/Panel";
import { attempt, copyText } from "../ui/toasts";

const lifetimes = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "1 day": 86_400 };

function QrCode({ text }: { text: string }): JSX.Element {
  const { size, data } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  return (
    <svg
      role="img"
      aria-label="QR code of the address"
      width={220}
      height={220}
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join("")} />
    </svg>
  );
}

function PublishDialog({ project }: { project: string }): JSX.Element {
  const { isOwner } = useMe();
  const [isWorkspace, setWorkspace] = useState(false);
  const ports = useQuery("terminal.ports", { project }).data;
  const publish = (fields: (name: string) => string): Promise<unknown> =>
    act("tunnel.open", {
      project,
      isWorkspace,
      port: Number(fields("port")),
      seconds: Number(fields("seconds")),
      hidesHost: fields("hidesHost") !== "",
    });
  return (
    <FormDialog title="Publish on the internet" verb="Publish" submit={publish}>
      {isOwner && (
        <fieldset className="stack" aria-label="What to publish">
          <label className="choice">
            <input
              type="radio"
              name="what"
              checked={!isWorkspace}
              onChange={() => setWorkspace(false)}
            />
            A port of this machine
          </label>
          <label className="choice">
            <input
              type="radio"
              name="what"
              checked={isWorkspace}
              onChange={() => setWorkspace(true)}
            />
            This workspace
          </label>
        </fieldset>
      )}
      {!isWorkspace && (
        <>
          <Field
            label="Port"
            hint={ports?.map(({ port, program }) => `${program} listens on ${port}.`).join(" ")}
          >
            <input
              name="port"
              type="number"
              min={1}
              max={65535}
              required
              defaultValue={ports?.[0]?.port}
            />
          </Field>
          <label className="choice">
            <input type="checkbox" name="hidesHost" />
            <span>
              Address it as localhost{" "}
              <small>For a server that refuses other names, as Vite does.</small>
            </span>
          </label>
        </>
      )}
      <Field label="Ends after">
        <select name="seconds" defaultValue={3600}>
          {Object.entries(lifetimes).map(([label, seconds]) => (
            <option key={label} value={seconds}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      <Notice tone="warning">
        {isWorkspace
          ? "Anybody can reach the login page. Only those with a link from you get in."
          : "Anybody who has the address gets in, with no login, and looks like a local user to that program."}{" "}
        Cloudflare can read all that passes.
      </Notice>
    </FormDialog>
  );
}

async function showOwnLink(project: string): Promise<void> {
  const { url } = await act("tunnel.link", { project });
  openDialog(
    <Dialog title="Log in on another device">
      <div className="dialog-body">
        <p>This link logs one browser in as you, within 15 minutes. Show it to nobody.</p>
        <QrCode text={url} />
        <input
          aria-label="Login link"
          readOnly
          value={url}
          onFocus={({ target }) => target.select()}
        />
      </div>
    </Dialog>,
  );
}

function TunnelCard({ project, tunnel }: { project: string; tunnel: Tunnel }): JSX.Element {
  const { id, port, isWorkspace, openedBy, expiresMs, url, restartCount, ended } = tunnel;
  return (
    <li className="card">
      <div className="card-row">
        <div className="grow">
          <h3>{isWorkspace ? "This workspace" : `Port ${port}`}</h3>
          {!ended && (
            <small>
              Published by {openedBy}, until {formatTime(expiresMs)}
            </small>
          )}
        </div>
        <Button onClick={() => attempt(act("tunnel.close", { project, tunnel: id }))}>
          {ended ? "Dismiss" : "Stop"}
        </Button>
      </div>
      {ended && <Notice>{asSentence(ended)}</Notice>}
      {!ended && !url && <Loading>Connecting…</Loading>}
      {url && (
        <div className="card-row wrap">
          <QrCode text={url} />
          <div className="stack">
            <a
              className="verbatim"
              href={safeLink(url) ?? undefined}
              target="_blank"
              rel="noreferrer"
            >
              {url}
            </a>
            {restartCount > 0 && <small>cloudflared was restarted, so this address is new.</small>}
            <div className="row wrap">
              <Button icon={Copy} onClick={() => copyText(url)}>
                Copy
              </Button>
              {isWorkspace && (
                <Button icon={Smartphone} onClick={() => attempt(showOwnLink(project))}>
                  Log in on another device
                </Button>
              )}
            </div>
          </div>
        </div>
      )}
    </li>
  );
}

export default function TunnelPanel({ project: { path: project } }: PanelProps): JSX.Element {
  const query = useQuery("tunnel.list", { project }, ["tunnels"]);
  return (
    <>
      <PanelHead title="Tunnel">
        {query.data?.hasCloudflared && (
          <Button icon={Globe} onClick={() => openDialog(<PublishDialog project={project} />)}>
            Publish
          </Button>
        )}
      </PanelHead>
      <Loaded query={query}>
        {({ tunnels, hasCloudflared }) =>
          tunnels.length > 0 ? (
            <ul className="panel-body" aria-label="Tunnels">
              {tunnels.map((tunnel) => (
                <TunnelCard key={tunnel.id} project={project} tunnel={tunnel} />
              ))}
            </ul>
          ) : hasCloudflared ? (
            <Empty icon={Globe} title="Nothing is published">
              <p>A tunnel gives one of this machine's ports a public address, for a while.</p>
            </Empty>
          ) : (
            <Empty icon={Globe} title="A tunnel needs cloudflared">
              <p>
                Install it from{" "}
                <a
                  href="https://github.com/cloudflare/cloudflared/releases"
                  target="_blank"
                  rel="noreferrer"
                >
                  Cloudflare's releases
                </a>
                , and put it on the PATH.
              </p>
              <Button onClick={query.reload}>Look again</Button>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
