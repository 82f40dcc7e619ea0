#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include <troupe/gateway.hpp>

namespace troupe {

namespace transports {
class reactor;
struct client_budgets;
}  // namespace transports

namespace serving {
using audit_writer = std::function<void(std::span<const call_record>)>;

class chat_routes;
enum class reload_subject : std::uint8_t { configuration, tokens, certificate };
using chat_routes_maker = std::function<std::unique_ptr<chat_routes>(transports::reactor&)>;

/// Takes a server's `elicitation/create`, on the reactor's thread. Any thread may call `answer`.
/// The returned handle is dropped once nobody waits for that.
using elicitation_handler = std::function<std::shared_ptr<void>(
    const std::string& server, const json_text& params, std::function<void(json_text)> answer)>;
}  // namespace serving

/// The operations on a gateway that the chats, the daemon and the `troupe` command need, and that
/// are not part of the public API.
struct gateway_access {
  /// Adds the chat routes. Only the first call counts.
  static void add(gateway& served, serving::chat_routes_maker make);

  /// Makes the clients count against budgets that other gateways share. Call it before the first
  /// client comes.
  static void share_budgets(gateway& served, const transports::client_budgets& shared);

  /// Gives `write` whole batches, in the place of `on_call`, and adds the count that it keeps to
  /// `troupe_audit_dropped_total`. Call it before the first client comes.
  static void audit_in_batches(gateway& served, serving::audit_writer write,
                               std::shared_ptr<const std::atomic<std::uint64_t>> lost);

  /// Adds to `troupe_reload_failures_total`.
  static void count_failed_reload(gateway& served, serving::reload_subject subject);

  /// Lets a stdio client, or the HTTP clients without a token, use the host's own copies of the
  /// servers. That suits a host that makes no calls itself. Call it before the first client comes.
  static void serve_as_host(gateway& served);

  /// Calls `on_named` on the reactor's thread with the name that each client gives itself.
  static void report_client_names(gateway& served,
                                  std::function<void(const std::string&)> on_named);

  /// Has `handler` answer the elicitations of the clients' calls, in place of those clients. Call
  /// it before the first client comes.
  static void answer_elicitations(gateway& served, serving::elicitation_handler handler);

  /// As `gateway::listen`. Calls `on_bound` once it has the address, before any client is let in.
  static result<std::string> listen(gateway& served, const std::string& address,
                                    const http_access& access,
                                    const std::function<void()>& on_bound);
};

}  // namespace troupe
