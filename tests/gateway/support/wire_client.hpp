#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tests/support/messages.hpp"

struct ssl_st;

namespace troupe::test {

struct http_reply {
  /// 0 if the connection ended first.
  int status = 0;
  std::string head;
  /// Of a stream: the data of its events, a line each.
  std::string body;

  std::string header(const std::string& name) const;
};

/// One connection to a port on loopback, byte by byte. Every wait throws after `patience`.
class wire_client {
 public:
  /// With `ca_file`, uses TLS and requires a certificate for `localhost`.
  explicit wire_client(int port, const std::string& ca_file = {});
  /// Takes over a connected socket.
  static wire_client adopt(int socket) { return wire_client{socket, nullptr}; }
  ~wire_client();
  wire_client(const wire_client&) = delete;
  wire_client& operator=(const wire_client&) = delete;

  /// False once the peer has closed.
  bool send(std::string_view bytes);
  /// Each of `headers` ends with a line break. A `Host` is added unless they have one.
  void request(const std::string& method, const std::string& path, const std::string& headers = {},
               const std::string& body = {});

  /// Leaves the events of a stream for `next_event`.
  http_reply read_head();
  /// No value at the end of the stream.
  std::optional<std::string> next_event();
  http_reply read_reply();

  std::optional<std::string> read_line();
  /// Reads until `text` has come, and hardly further. False if the connection ends first.
  bool skip_to(std::string_view text);
  bool has_input(int wait_ms) const;

 private:
  wire_client(int socket, std::nullptr_t);
  bool fill();
  std::string take(std::size_t size);

  int socket_;
  std::shared_ptr<ssl_st> tls_;
  std::string buffer_;
};

/// An MCP client over HTTP, of either era, that writes its requests by hand.
class mcp_client {
 public:
  /// A legacy one sends `initialize` at once.
  mcp_client(int port, bool is_modern, std::string path = "/mcp", std::string headers = {},
             std::string capabilities = "{}");

  /// `members` are those of `params`, in single quotes. `meta` has more for `_meta`.
  void start(const std::string& method, const std::string& members = {},
             const std::string& id = "1", const std::string& meta = {});
  http_reply ask(const std::string& method, const std::string& members = {}) {
    start(method, members);
    return wire.read_reply();
  }
  http_reply call(const std::string& tool, const std::string& arguments = "{}") {
    return ask("tools/call", call_members(tool, arguments));
  }
  static std::string call_members(const std::string& tool, const std::string& arguments = "{}") {
    return "'name':'" + tool + "','arguments':" + arguments;
  }

  /// On a connection of its own.
  http_reply post(const std::string& message) const;
  /// The session's stream, after its head.
  std::unique_ptr<wire_client> listen() const;

  wire_client wire;
  http_reply greeting;
  /// What every request has.
  std::string headers;

 private:
  int port_;
  bool modern_;
  std::string path_, capabilities_;
};

/// The text of the value at a path such as `result/content/0/text`, without a string's quotes.
std::string at(const std::string& json, const std::string& path);

}  // namespace troupe::test
