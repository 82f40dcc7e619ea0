// The soak's score: what became of each call, and how often each write may have run.

import { readFileSync } from "node:fs";

/// How often a write may be in the journals.
export const runs = { atMostOnce: 0, once: 1, never: 2 };

export class CallRecords {
  verified = 0;
  bytes = 0;
  /// Calls whose client left without waiting.
  abandoned = 0;
  clients = 0;
  writes = 0;
  /// The errors that a kill explains, counted by kind.
  excused = new Map();
  faults = [];
  #allowed = new Uint8Array(1 << 16);

  fault(text) {
    if (this.faults.push(text.slice(0, 400)) <= 10) console.error(`FAULT: ${this.faults.at(-1)}`);
  }

  excuse(kind) {
    this.excused.set(kind, (this.excused.get(kind) ?? 0) + 1);
  }

  /// Gives the serial number of a new write.
  beginWrite() {
    if (this.writes === this.#allowed.length) {
      const larger = new Uint8Array(2 * this.writes);
      larger.set(this.#allowed);
      this.#allowed = larger;
    }
    return this.writes++;
  }

  endWrite(serial, allowed) {
    this.#allowed[serial] = allowed;
  }

  /// Compares what the clients were told with what the servers did.
  audit(journals) {
    const counts = new Uint8Array(this.writes);
    for (const journal of journals) {
      const bytes = readFileSync(journal);
      for (let at = 0; at < bytes.length; at += 4) ++counts[bytes.readUInt32LE(at)];
    }
    counts.forEach((count, serial) => {
      const allowed = this.#allowed[serial];
      if (count > 1) this.fault(`write ${serial} ran ${count} times`);
      if (count === 0 && allowed === runs.once) this.fault(`write ${serial} was answered unrun`);
      if (count === 1 && allowed === runs.never) this.fault(`write ${serial} ran, but "not_sent"`);
    });
  }
}
