#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/local_server.hpp>
#include <troupe/pending.hpp>
#include <troupe/scope.hpp>
#include <troupe/settings.hpp>

namespace troupe {

/// The audit record of a request that a gateway passed to a server. It holds no arguments.
struct call_record {
  /// The name of the client's token, or of its connection.
  std::string client;
  std::string server;
  std::string method;
  /// The server's own name for the tool or prompt; otherwise empty.
  std::string name;
  /// `ok`, `tool_error`, `input_required`, or the name of an `errc`.
  std::string outcome;
  std::chrono::microseconds duration{0};
  /// The client's own id for the call, as in `request::call_id`; empty if it gave none.
  std::string call_id;
  /// The client's IP address; empty unless it came over HTTP.
  std::string address;
};

/// The audit record of an HTTP request that a gateway refused, or of an administrator's action.
struct request_record {
  /// The name of the client's token; empty if it sent no valid one.
  std::string client;
  std::string address;
  /// HTTP's method, and the path without its query. Both are empty if they were never read.
  std::string method;
  std::string path;
  int status = 0;
  /// Why it was refused. May be empty.
  std::string reason;
  /// If not 0, the record says only that this many refusals got no record of their own.
  std::size_t skipped = 0;
};

/// Options for a `gateway`. It does not read its host's configuration, so copy the settings and
/// limits from there if you want them.
struct gateway_options {
  gateway_settings settings;
  /// `message_bytes`, `nesting_depth`, `pending_calls`, `queued_bytes` and `header_bytes` apply to
  /// each client, and `memory_bytes` to all together.
  troupe::limits limits;
  /// Gets the calls through a scope in order, a moment after they end, on a thread of the gateway.
  std::function<void(const call_record&)> on_call;
  /// Gets those records in the same way. Refusals are limited to a few hundred a minute.
  std::function<void(const request_record&)> on_request;
};

/// For `gateway::serve`, which serves one client on a pair of descriptors.
struct client_options {
  /// Offers this server alone, with its names unchanged. Default: all, as `server__name`.
  std::string server;
  /// For `call_record::client`.
  std::string name = "stdio";
};

/// What an HTTP client sends as `Authorization: Bearer`.
struct access_token {
  std::string secret;
  /// For `call_record::client`. Tokens with one name are one person. Default: from its digest.
  std::string name;
  /// Patterns over `server__tool` and `server__prompt`, with `*` and `?`. A server's resources
  /// need one that covers all of it, such as `server__*`.
  std::vector<std::string> allow{"*"};
  /// Opens the routes of `chats::offer_on`. With the default `allow` it reaches every chat of the
  /// project and can run commands; with a narrower one, only its own chats, with only its tools.
  bool chat = false;
  /// In place of `secret`: its SHA-256, in hexadecimal.
  std::string digest;
  /// Opens `/admin`, which shows and restarts every server of the host, and `/metrics`.
  bool admin = false;
  /// Opens `/metrics`, whatever `allow` says. An empty `allow` gives it nothing else.
  bool metrics = false;
};

/// Who may use a gateway over HTTP, and with what protection.
struct http_access {
  /// If unset, only this user's processes are admitted, and only on loopback. An empty list admits
  /// nobody.
  std::optional<std::vector<access_token>> tokens;
  /// A certificate chain and its key, in PEM, for HTTPS.
  std::string certificate_file;
  std::string key_file;
  /// Allows an address beyond loopback without a certificate, as behind a proxy that ends TLS.
  bool plain_http = false;
};

/// Serves MCP of any revision to any number of clients, with no thread for each. Thread-safe.
///
///     troupe::gateway gateway{host.main_scope()};
///     std::cout << gateway.listen("127.0.0.1:8080").value() << '\n';
class gateway {
 public:
  /// Offers what the scope may call, on its host's thread, until that host is destroyed.
  explicit gateway(const scope& served, const gateway_options& options = {});
  /// Gives each session, and each modern HTTP request, an instance of its own.
  explicit gateway(const local_server& served, const gateway_options& options = {});
  /// Cancels the clients' calls and drops the clients; see `drain`.
  ~gateway();
  gateway(gateway&&) noexcept;
  gateway& operator=(gateway&&) noexcept;

  /// Serves one client as on stdio, over copies of the descriptors, which may be one socket. Ends
  /// when the client has left and its calls are over. Cancelling drops the client.
  pending<void> serve(int input, int output, client_options options = {});

  /// Listens on `HOST:PORT`, and gives the URL of `/mcp`. Port 0 picks a free one. Only once.
  result<std::string> listen(const std::string& address, const http_access& access = {});

  /// Replaces the tokens and reads the certificate again. A token that is gone or has changed loses
  /// its sessions and calls, even if the certificate cannot be read and the old one stays. Neither
  /// tokens nor HTTPS can be switched on or off this way.
  result<void> set_access(const http_access& access);

  /// Takes the place of `gateway_options::settings` from now on.
  void set_settings(gateway_settings settings);

  /// Takes no more clients or requests, gives running calls `drain_timeout` to end, and then closes
  /// every connection. May be repeated.
  pending<void> drain();

  class impl;

 private:
  friend struct gateway_access;

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
