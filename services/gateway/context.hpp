#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <troupe/gateway.hpp>

#include "services/gateway/access.hpp"
#include "transports/io/reactor.hpp"
#include "transports/io/unsent_budget.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

class personal_logins;
class call_tracer;

/// The settings and state that all parts of one gateway share. Only the reactor's thread uses it.
struct gateway_context {
  transports::reactor& io;
  gateway_settings settings;
  const troupe::limits limits;
  transports::client_budgets budgets;
  bool draining = false;
  /// Is called whenever a client's session or connection has been freed.
  std::function<void()> on_client_freed;
  /// Gets the name that a client gives itself. May be empty.
  std::function<void(const std::string&)> on_client_named;
  /// Null unless the gateway offers chats.
  std::shared_ptr<chat_routes> chats;
  /// See `gateway_access::audit_in_batches`. Both may be null.
  audit_writer write_audit;
  std::shared_ptr<const std::atomic<std::uint64_t>> lost_audit_lines;
  /// See `gateway_access::serve_as_host`.
  bool serves_host_itself = false;
  /// See `gateway_access::answer_elicitations`. May be empty.
  elicitation_handler on_elicitation;
  /// Null while tracing is off.
  std::shared_ptr<call_tracer> tracer;
  /// By `reload_subject`.
  std::array<std::uint64_t, 3> failed_reloads{};
  /// The name of each person who has had a session, by the id that the actors know them by.
  std::map<std::uint64_t, std::string> people;
  /// Runs `search_tools`, which may have to index every tool first.
  transports::thread_pool search_pool{1};
  /// Runs a task that blocks on the network.
  std::function<void(std::function<void()>)> offload;
  std::function<void(const std::string&)> warn;
  /// False for an in-process server, whose clients get all of it or nothing.
  bool can_limit_tools = true;
  /// Null unless people can have workspaces of their own.
  std::shared_ptr<personal_logins> logins;
};

/// The error response to a request that comes while the gateway drains. `id` is JSON text.
std::string draining_response(std::string_view id);

}  // namespace troupe::serving
