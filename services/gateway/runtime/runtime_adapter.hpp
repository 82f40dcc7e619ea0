#pragma once

// The only part of a gateway that talks to actors, so that the rest compiles without CAF.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "actors/runtime/values.hpp"
#include "protocol/client/call_table.hpp"
#include "protocol/client/gateway_call_context.hpp"
#include "protocol/tools/catalog.hpp"
#include "transports/io/reactor.hpp"

namespace troupe::services {
class strand;
}

namespace troupe::serving {

/// A server's question about a call.
struct upstream_question {
  /// Unique within the call.
  std::uint64_t id = 0;
  std::string method;
  json_text params;
  std::function<void(result<json_text>)> answer;
};

/// What a gateway needs of a server's route.
struct server_route {
  /// Why it cannot be called, if there is a reason.
  std::optional<error> refusal;
  /// See `server_config::required` and `server_info::change_error`.
  bool required = false;
  bool change_failed = false;
};

/// The workspace's servers by name.
using server_routes = std::map<std::string, server_route, std::less<>>;

/// One copy of a server, with its name, and what its process tree has resident.
struct measured_copy {
  actors::server_copy copy;
  std::size_t memory_bytes = 0;
  milliseconds uptime{0};
};

/// Receives what the actors send to a gateway.
class actor_reply_listener {
 public:
  virtual void on_routes(server_routes routes) = 0;
  /// Statuses, list changes and resource updates.
  virtual void on_events(const std::vector<actors::event>& events) = 0;

  virtual void on_progress(std::uint64_t ticket, const progress& report) = 0;
  /// `ticket` is 0 outside a call.
  virtual void on_notification(std::uint64_t client, std::uint64_t ticket,
                               const std::string& method, const json_text& params) = 0;
  virtual void on_question(std::uint64_t ticket, upstream_question question) = 0;
  virtual void on_question_withdrawn(std::uint64_t ticket, std::uint64_t question) = 0;
  virtual void on_ended(std::uint64_t ticket, result<json_text> outcome) = 0;

 protected:
  ~actor_reply_listener() = default;
};

/// What a gateway borrows from the host of a scope.
struct host_executors {
  transports::reactor& io;
  std::shared_ptr<services::strand> continuations;
};

/// The host runs `on_host_shutdown`, if that still exists, before it ends. Returns no value if the
/// host has already ended.
std::optional<host_executors> attach_to_host(const scope& served,
                                             std::weak_ptr<std::function<void()>> on_host_shutdown);

/// Whose scope a gateway serves, which decides how it keeps its own clients apart.
enum class scope_owner : std::uint8_t {
  host,     ///< Each client gets a workspace of its own, with `open_client_scope`.
  cluster,  ///< Each server has one copy, so each call says whose it is.
  client,   ///< The scope is one client's already.
  daemon,   ///< As `client`, and the relay passes on a legacy client's roots.
};

scope_owner scope_owner_of(const scope& served);
/// A child of `served` that calls as that client. Closing it ends the client's workspace.
scope open_client_scope(const scope& served, std::string name,
                        const actors::client_identity& client);

/// Sends a gateway's requests to the actors of one workspace. Use it only on the reactor's thread.
/// Each reply or report comes there as a task of its own, and none comes after its destruction.
class runtime_adapter {
 public:
  template <class T>
  using callback = std::function<void(result<T>)>;

  static std::unique_ptr<runtime_adapter> open(const scope& served, transports::reactor& io,
                                               actor_reply_listener& listener);
  virtual ~runtime_adapter() = default;

  /// Says that a client is attached, so that servers which have failed get their trials.
  virtual subscription register_client() = 0;

  /// Those whose entries want each person to log in as themselves.
  virtual actors::shared<std::set<std::string, std::less<>>> personal_servers() const = 0;

  virtual void warn(const std::string& text) = 0;
  /// Runs a task that may block on the host's pool.
  virtual void offload(std::function<void()> work) = 0;

  /// A number that is unique in the host, for a session's id or a call's ticket.
  virtual std::uint64_t next_number() = 0;

  virtual std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>>
  tool_view_of(const scope& viewer) = 0;

  virtual void call(const scope& caller, std::uint64_t ticket, std::string&& server,
                    protocol::call_request&& request, protocol::gateway_call_context&& context) = 0;
  virtual void cancel(const scope& caller, std::uint64_t ticket) = 0;

  /// Unset options wait for the start-up window.
  virtual void await_ready(std::optional<ready_options> options, std::function<void()> done) = 0;
  virtual void list_servers(callback<std::vector<server_info>> done) = 0;
  virtual void connect(const std::string& server) = 0;
  virtual void reconnect(const std::string& server, callback<server_info> done) = 0;
  virtual void read_log(const std::string& server, callback<std::string> done) = 0;
  /// The copies that the host runs, by name and then by age. None in a cluster, where each server
  /// has one.
  virtual void list_copies(callback<std::vector<measured_copy>> done) = 0;
  virtual void read_log_of_copy(std::uint64_t copy, callback<std::string> done) = 0;
  virtual void stop_copy(std::uint64_t copy, callback<std::string> done) = 0;
  /// Fetches a server's prompts, resources and templates. Connects the server unless they are
  /// cached.
  virtual void fetch_lists(const std::string& server,
                           callback<std::vector<actors::server_list>> done) = 0;

  /// Calls `done` once the workspace has the copies that go with these roots.
  virtual void declare_roots(json_text roots, std::function<void()> done) = 0;

  /// The same for a client's capabilities. An empty `server` means all.
  virtual void declare_capabilities(const std::string& server,
                                    protocol::relayed_capabilities declared,
                                    std::function<void()> done) = 0;

  /// Changes the resources that this gateway wants to hear of from the server. It adds first.
  virtual void follow(const std::string& server, std::vector<std::string> added,
                      std::vector<std::string> removed) = 0;
};

/// The host's pool for OAuth requests.
std::function<void(std::function<void()>)> oauth_pool_of(const scope& served);
struct login_backend;
login_backend login_backend_of(const scope& served);

}  // namespace troupe::serving
