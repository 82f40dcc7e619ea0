// Blocks of content, in the forms of MCP and of the Anthropic API.

import { FileText } from "lucide-react";
import type { JSX } from "react";

import { fieldsOf, prettyJson, textOf } from "../api/json";
import { Dialog, openDialog } from "../ui/Dialog";
import { Code } from "./Code";

/** Only the bytes that came with the block are shown. No address in it is loaded. */
export function InlineImage({
  mimeType,
  data,
  name = "Image",
}: {
  mimeType: string;
  data: string;
  name?: string;
}): JSX.Element {
  const source = `data:${mimeType};base64,${data}`;
  const enlarge = (): void => {
    openDialog(
      <Dialog title={name} kind="wide">
        <div className="dialog-body" tabIndex={0}>
          <img className="full-image" src={source} alt={name} />
        </div>
      </Dialog>,
    );
  };
  return (
    <button type="button" className="thumbnail" onClick={enlarge}>
      <img src={source} alt={name} />
    </button>
  );
}

export function ContentBlock({ block }: { block: unknown }): JSX.Element {
  const outer = fieldsOf(block);
  const inner = fieldsOf(outer.source ?? outer.resource ?? outer);
  const mimeType = textOf(inner.media_type ?? inner.mimeType);
  const data = textOf(inner.data ?? inner.blob);
  if (data && /^image\/(png|jpeg|gif|webp)$/.test(mimeType))
    return <InlineImage mimeType={mimeType} data={data} />;
  if (typeof inner.text === "string")
    return <Code code={inner.text} language={/^\s*[{[]/.test(inner.text) ? "json" : ""} />;
  if (data)
    return (
      <span className="chip">
        <FileText aria-hidden /> {textOf(outer.title ?? inner.uri) || mimeType}
      </span>
    );
  return <Code code={prettyJson(block)} language="json" />;
}
