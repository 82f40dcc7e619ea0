#pragma once

// Between a gateway's transports and what it serves. All of it runs on the reactor's thread.

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/gateway.hpp>

#include "protocol/gateway/access.hpp"
#include "protocol/gateway/client_view.hpp"
#include "protocol/gateway/metrics.hpp"
#include "protocol/serving/incoming_message.hpp"
#include "protocol/serving/outgoing_message.hpp"
#include "transports/io/reactor.hpp"
#include "transports/io/unsent_budget.hpp"

namespace troupe::serving {

class chat_routes;

/// What all parts of one gateway share.
struct gateway_context {
  transports::reactor& io;
  gateway_settings settings;
  const troupe::limits limits;
  transports::client_budgets budgets;
  bool draining = false;
  /// Is told whenever something of a client's has been freed.
  std::function<void()> on_client_freed;
  /// Null unless the gateway offers chats.
  std::shared_ptr<chat_routes> chats;
  /// Audit lines that the writer behind `on_call` has lost; null if it does not count them.
  std::shared_ptr<const std::atomic<std::uint64_t>> lost_audit_lines;
  /// See `gateway_access::serve_as_host`.
  bool serves_host_itself = false;
};

/// Who a client is, and what it may use.
struct principal {
  std::string name;
  protocol::allow_list allow;
  /// Whether it came over HTTP.
  bool remote = false;
  /// If so, `name` is the token's, and stands for one person.
  bool has_token = false;
};

struct client_setup {
  std::shared_ptr<const principal> who;
  /// If not empty, that server alone.
  std::string server;
  /// Whether it is one modern request, with its retries, and not a session.
  bool stateless = false;
};

/// Where a conversation's messages go. May be called from inside a call to the conversation.
class session_sink {
 public:
  virtual void deliver(protocol::outgoing_message message) = 0;
  /// Whether the client is so far behind that progress and logs are better left out.
  virtual bool congested() const = 0;
  /// After `close`, or if the conversation failed. Nothing follows.
  virtual void on_closed() = 0;

 protected:
  ~session_sink() = default;
};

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
  /// Answers what is open with errors, and then calls `on_closed`.
  virtual void close() = 0;

  /// Whether a request other than a listen is waiting for its answer.
  virtual bool busy() const = 0;
  /// For HTTP, where a modern request repeats in its headers the arguments that the schema marks.
  virtual tool_match find_tool(const std::string& name) = 0;
};

/// A scope or an in-process server. Must outlive its conversations.
class backend {
 public:
  virtual ~backend() = default;

  virtual std::shared_ptr<mcp_session> open(client_setup client,
                                            std::weak_ptr<session_sink> sink) = 0;
  /// Whether `server` can be served alone.
  virtual bool has_server(std::string_view server) const = 0;
  virtual void write_metrics(protocol::metrics_writer& /*out*/) const {}
  /// To the host's log, if there is a host.
  virtual void warn(const std::string& /*text*/) {}
};

/// The error for a request that comes while the gateway drains.
std::string draining_response(std::string_view id);

}  // namespace troupe::serving
