// Loaded into the runner, whose mock servers would otherwise listen on every interface.

import { Server } from "node:net";

Server.prototype.listen = function (port, ...rest) {
  const callbacks = rest.filter((each) => typeof each === "function");
  // Given a host, Node would bind only after a look-up, and the mocks ask for their port at once.
  if (callbacks.length > 0) this.once("listening", callbacks[0]);
  this._listen2("127.0.0.1", Number(port ?? 0), 4);
  return this;
};
