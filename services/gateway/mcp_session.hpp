#pragma once

// The interfaces between a gateway's transports and what it serves. All of them are used on the
// reactor's thread.

#include "protocol/gateway/client_view.hpp"
#include "protocol/gateway/metrics.hpp"
#include "protocol/serving/incoming_message.hpp"
#include "protocol/serving/outgoing_message.hpp"
#include "services/gateway/context.hpp"

namespace troupe::serving {

class session_manager;

/// Who a client is, and what it may use.
struct principal {
  std::string name;
  protocol::allow_list allow;
  /// Whether it came over HTTP.
  bool remote = false;
  /// With a token, `name` is the token's name and stands for one person.
  bool has_token = false;
  /// For a person who has signed in: what tells them apart, since `name` may change or repeat.
  std::string person;

  const std::string& id() const { return person.empty() ? name : person; }
};

/// What a transport knows of a new client.
struct client_setup {
  std::shared_ptr<const principal> who;
  /// If not empty, the client is offered only this server.
  std::string server;
  /// Whether it is one modern request, with its retries, and not a session.
  bool stateless = false;
  /// Those of a legacy session over HTTP. Other clients declare theirs later.
  json_text capabilities;
};

/// What an HTTP request says about the calls in it.
struct request_origin {
  std::string address;
  /// Empty while tracing is off.
  std::string traceparent, tracestate;
};

/// Carries a session's messages to its client. The session may call it from inside any of the
/// session's own methods.
class server_transport {
 public:
  virtual void deliver(protocol::outgoing_message&& message) = 0;
  /// Whether the client is so far behind that progress and logs are better left out.
  virtual bool congested() const = 0;
  /// That of the message which the session was last given.
  virtual request_origin origin() const { return {}; }
  /// The session's last call, after `mcp_session::close` or a failure.
  virtual void on_closed() = 0;

 protected:
  ~server_transport() = default;
};

/// A client is congested when it has left more than this unread.
constexpr std::size_t congestion_bytes = std::size_t{4} << 20;

/// How long a call waits for a modern client to come back with input.
constexpr std::chrono::minutes parked_call_time{10};

/// The outcome of looking a tool up. Both members are empty if the client is not offered the tool.
struct tool_match {
  json_text input_schema;
  /// Its server, and that server's name for it.
  std::optional<protocol::server_item> target;
};

/// The MCP side of one client. Destroying it cancels its calls.
class mcp_session {
 public:
  virtual ~mcp_session() = default;

  /// A transport that has had to call `find_tool` for this message passes the result on as `tool`.
  virtual void receive(const protocol::incoming_message& message, tool_match tool) = 0;
  virtual void end_input() = 0;
  /// Answers the open requests with errors, and then calls `on_closed`.
  virtual void close() = 0;

  /// Whether a request other than a listen is waiting for its answer.
  virtual bool busy() const = 0;
  /// Whether a modern client has a `subscriptions/listen` open.
  virtual bool is_listening() const = 0;
  /// For HTTP, where a modern request repeats in its headers the arguments that the schema marks.
  virtual tool_match find_tool(const std::string& name) = 0;
};

/// Opens sessions with what the gateway serves, which is a scope or an in-process server. It must
/// outlive its sessions.
class session_factory {
 public:
  virtual ~session_factory() = default;

  virtual std::shared_ptr<mcp_session> open(client_setup client,
                                            std::weak_ptr<server_transport> transport) = 0;
  /// Whether `server` can be served alone.
  virtual bool has_server(std::string_view server) const = 0;
  virtual void write_metrics(protocol::metrics_writer& /*out*/) const {}
  /// Writes to the host's log, if there is a host.
  virtual void warn(const std::string& /*text*/) {}
  /// Has the host's own view of its servers. Null for an in-process server.
  virtual session_manager* host_sessions() { return nullptr; }
};

}  // namespace troupe::serving
