// Stands in for Claude Code. A prompt that begins with a number gets an answer of that many bytes,
// and any other none.

import { eachLine } from "../harness/mock.mjs";

const send = (event) => console.log(JSON.stringify({ session_id: "session", ...event }));
let turns = 0;

eachLine(process.stdin, (line) => {
  const { type, request_id, message } = JSON.parse(line);
  if (type === "control_request") {
    send({ type: "control_response", response: { subtype: "success", request_id, response: {} } });
  }
  const bytes = type === "user" && parseInt(message.content[0].text);
  if (!bytes) return;
  const id = `message-${++turns}`;
  const content = [{ type: "text", text: "x".repeat(bytes) }];
  send({ type: "assistant", uuid: id, message: { id, role: "assistant", content } });
  send({ type: "result", subtype: "success", is_error: false, result: "done" });
});
