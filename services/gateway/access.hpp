#pragma once

// What the chats and the `troupe` command need of a gateway. Not part of the public API.

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include <troupe/gateway.hpp>

namespace troupe {

namespace transports {
class reactor;
struct client_budgets;
}  // namespace transports

namespace serving {
class chat_routes;
using chat_routes_maker = std::function<std::unique_ptr<chat_routes>(transports::reactor&)>;
}  // namespace serving

struct gateway_access {
  /// Only the first call counts.
  static void add(gateway& served, serving::chat_routes_maker make);

  /// Has its clients count against budgets that other gateways share. Call it before any comes.
  static void share_budgets(gateway& served, const transports::client_budgets& shared);

  /// Adds a count that the writer of the audit keeps to `troupe_audit_dropped_total`.
  static void count_lost_audit_lines(gateway& served,
                                     std::shared_ptr<const std::atomic<std::uint64_t>> lost);

  /// For a host that makes no calls of its own: its client on stdio, or those without a token, use
  /// its copies of the servers. Call it before any comes.
  static void serve_as_host(gateway& served);

  /// As `gateway::listen`. Calls `on_bound` once it has the address, before any client is let in.
  static result<std::string> listen(gateway& served, const std::string& address,
                                    const http_access& access,
                                    const std::function<void()>& on_bound);
};

}  // namespace troupe
