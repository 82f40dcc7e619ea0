// An HTTP/1.1 connection to loopback. Node's own client costs more for a request than the gateway
// does, and cannot be made to misbehave. Strings are Latin-1, a character for each byte, since
// UTF-8 passes through that unchanged and at no cost.

import { connect } from "node:net";

export class Connection {
  #parts = [];
  #size = 0;
  #reader = null;
  #fail = null;

  constructor(port) {
    this.socket = connect({ port, host: "127.0.0.1", noDelay: true });
    this.socket.on("data", (data) => {
      this.#parts.push(data);
      this.#size += data.length;
      this.#reader?.next();
    });
    let cause = "the connection was closed";
    this.socket.on("error", (error) => (cause = error.message));
    this.socket.on("close", () => this.#fail?.(new Error(cause)));
  }

  /// Gives `{status, head, body}`. `headers` is whole lines.
  request(method, path, headers = "", body = "", onHead = undefined) {
    const start = `${method} ${path} HTTP/1.1\r\nHost: localhost\r\n`;
    this.socket.write(`${start}${headers}Content-Length: ${body.length}\r\n\r\n${body}`, "latin1");
    return this.response(onHead);
  }

  response(onHead) {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) return reject(new Error("the connection was closed"));
      this.#fail = reject;
      this.#reader = this.#read(resolve, onHead);
      this.#reader.next();
    });
  }

  close() {
    this.socket.destroy();
  }

  *#read(resolve, onHead) {
    const head = yield* this.#until("\r\n\r\n");
    const status = Number(head.slice(9, 12));
    onHead?.(status);
    const pieces = [];
    if (/^transfer-encoding: chunked/im.test(head)) {
      for (let size = -1; size !== 0;) {
        size = parseInt(yield* this.#until("\r\n"), 16);
        pieces.push((yield* this.#take(size + 2)).subarray(0, size));
      }
    } else {
      pieces.push(yield* this.#take(Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0)));
    }
    this.#fail = null;
    resolve({ status, head, body: joined(pieces).toString("latin1") });
  }

  *#until(mark) {
    for (; ; yield) {
      if (this.#size === 0) continue;
      this.#parts = [joined(this.#parts)];
      const at = this.#parts[0].indexOf(mark);
      if (at >= 0) return (yield* this.#take(at + mark.length)).toString("latin1");
    }
  }

  *#take(size) {
    while (this.#size < size) yield;
    const all = joined(this.#parts);
    this.#size -= size;
    this.#parts = this.#size > 0 ? [all.subarray(size)] : [];
    return all.subarray(0, size);
  }
}

const joined = (buffers) => (buffers.length === 1 ? buffers[0] : Buffer.concat(buffers));
