import { Copy, Link2, LogOut, UserMinus, UserPlus } from "lucide-react";
import { useState, type JSX } from "react";

import { act } from "../api/connection";
import type { Invitation, Params, Person, Role } from "../api/operations";
import { useMe, useQuery } from "../api/query";
import type { PanelProps } from "../frame/panels";
import { Link, withPanel } from "../state/route";
import { Button } from "../ui/Button";
import { confirmAction, Dialog, Field, FormDialog, openDialog } from "../ui/Dialog";
import { baseName, counted, formatTime } from "../ui/format";
import { Menu } from "../ui/Menu";
import { Loaded, Notice } from "../ui/Notice";
import { Avatar, Badge, PanelHead } from "../ui/Panel";
import { attempt, copyText, toast } from "../ui/toasts";

const memberWarning =
  "A member can run any command on this machine as you, through a chat, a server or a terminal. That reaches all your files, logins and projects, and removing them does not undo what they ran.";

function LinkDialog({
  name,
  invitation: { url, expiresMs, isLocal },
}: {
  name: string;
  invitation: Invitation;
}): JSX.Element {
  return (
    <Dialog title={`A link for ${name}`}>
      <div className="dialog-body">
        <p>It logs one browser in, until {formatTime(expiresMs)}. It is not shown again.</p>
        <div className="row">
          <input
            className="grow mono"
            readOnly
            aria-label="Invitation link"
            value={url}
            onFocus={({ target }) => target.select()}
          />
          <Button icon={Copy} onClick={() => copyText(url)}>
            Copy
          </Button>
        </div>
        {isLocal && (
          <Notice>
            This address works only on this machine. For somebody elsewhere, serve the page with{" "}
            <code>troupe web --listen</code> and a certificate, or forward the port with SSH.
          </Notice>
        )}
      </div>
    </Dialog>
  );
}

async function invite(params: Params<"people.invite">): Promise<void> {
  openDialog(<LinkDialog name={params.name} invitation={await act("people.invite", params)} />);
}

function InviteDialog({ project }: { project: string }): JSX.Element {
  const [role, setRole] = useState<Role>("viewer");
  const choice = (value: Role, label: string, hint: string): JSX.Element => (
    <label className="choice">
      <input type="radio" name="role" checked={role === value} onChange={() => setRole(value)} />
      <span>
        {label} <small>{hint}</small>
      </span>
    </label>
  );
  return (
    <FormDialog
      title="Invite somebody"
      verb="Make a link"
      submit={(fields) =>
        invite({
          name: fields("name"),
          role,
          only: fields("only"),
          minutes: Number(fields("minutes")),
        })
      }
    >
      <Field label="Name">
        <input name="name" required maxLength={64} autoComplete="off" />
      </Field>
      <fieldset className="stack">
        <legend className="visually-hidden">Role</legend>
        {choice("viewer", "Viewer", "Reads the chats, files and calls, and changes nothing")}
        {choice("member", "Member", "Sends prompts, answers requests and edits")}
      </fieldset>
      {role === "member" && <Notice tone="warning">{memberWarning}</Notice>}
      <Field label="Projects">
        <select name="only">
          <option value={project}>Only {baseName(project)}</option>
          <option value="">All, with all of their chats</option>
        </select>
      </Field>
      <Field label="The link expires after">
        <select name="minutes" defaultValue="60">
          <option value="15">15 minutes</option>
          <option value="60">1 hour</option>
          <option value="1440">1 day</option>
          <option value="10080">7 days</option>
        </select>
      </Field>
    </FormDialog>
  );
}

function whereabouts({ isPresent, browsers, invitedUntilMs }: Person): string {
  if (isPresent) return "Here now";
  if (browsers > 0) return `Away, logged in on ${counted(browsers, "browser")}`;
  return invitedUntilMs > 0 ? `Invited until ${formatTime(invitedUntilMs)}` : "Not logged in";
}

function PersonRow({ person }: { person: Person }): JSX.Element {
  const me = useMe();
  const { id, name, role, project, views } = person;
  const view = id === me.id ? undefined : views.find((each) => each.chat);
  const remove = (): void => {
    confirmAction(
      `Remove ${name}?`,
      "Remove",
      "Their pages close at once, their terminals end, their queued prompts are cancelled, and their links stop working. Their chats stay, and a running turn goes on.",
      () => act("people.revoke", { person: id }),
    );
  };
  return (
    <li className="card-row">
      <Avatar name={name} />
      <div className="grow">
        <strong>{name}</strong> {id === me.id && <small>(you)</small>}
        <p className="muted">
          {whereabouts(person)}
          {project && ` · only ${baseName(project)}`}{" "}
          {view && (
            <>
              · <Link to={{ ...view, ...withPanel("chat") }}>Join their chat</Link>
            </>
          )}
        </p>
      </div>
      <Badge tone={role === "viewer" ? "" : "accent"}>{role}</Badge>
      {(me.isOwner || id === me.id) && (
        <Menu
          label={`Actions for ${name}`}
          items={[
            me.isOwner && {
              label: "Make a link for another browser",
              icon: Link2,
              run: () =>
                attempt(invite({ name, role, only: project, minutes: role === "owner" ? 15 : 60 })),
            },
            id === me.id && {
              label: "Log my other browsers out",
              icon: LogOut,
              run: () => {
                attempt(
                  act("people.logOut", { others: true }).then(() =>
                    toast({ text: "Only this browser is logged in as you now." }),
                  ),
                );
              },
            },
            id !== me.id && { label: "Remove", icon: UserMinus, isDangerous: true, run: remove },
          ]}
        />
      )}
    </li>
  );
}

export default function PeoplePanel({ project }: PanelProps): JSX.Element {
  const { isOwner } = useMe();
  return (
    <>
      <PanelHead title="People">
        {isOwner && (
          <Button
            icon={UserPlus}
            onClick={() => openDialog(<InviteDialog project={project.path} />)}
          >
            Invite
          </Button>
        )}
      </PanelHead>
      <div className="panel-body">
        <Loaded query={useQuery("people.list", {}, ["people"])}>
          {({ people }) => (
            <ul className="card" aria-label="People">
              {people.map((person) => (
                <PersonRow key={person.id} person={person} />
              ))}
            </ul>
          )}
        </Loaded>
        <p className="muted">
          A <strong>viewer</strong> reads along and can change nothing. A <strong>member</strong>{" "}
          works here too, and so can run commands as the owner. Only the <strong>owner</strong>{" "}
          invites and removes people.
        </p>
      </div>
    </>
  );
}
