// For `node --import`: keeps a server that would listen on every interface on 127.0.0.1, and says
// when it is listening.

import net from "node:net";

const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ...rest) {
  this.once("listening", () => console.error("listening on loopback"));
  return listen.call(this, Number(port), "127.0.0.1", rest.find((it) => it instanceof Function));
};
