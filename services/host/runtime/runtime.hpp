#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "actors/runtime/io_services.hpp"
#include "services/host/async/actor_endpoint.hpp"
#include "services/host/async/operation.hpp"
#include "services/host/async/progress_forwarder.hpp"
#include "services/host/async/responder_table.hpp"

namespace troupe::services {

using approver = decltype(scope_options::approve);

/// The actors that serve one client: the host itself, or a person, connection or chat of the
/// host's.
struct client_actors {
  /// As in `snapshot::workspace`.
  std::uint64_t id = 0;
  actors::workspace_actor workspace;
  actors::catalog_actor catalog;
  actors::events_actor events;
  std::atomic<std::uint64_t> snapshot_revision{0};
  /// Guarded by the runtime's mutex.
  actors::shared<protocol::catalog> tools = std::make_shared<protocol::catalog>();
};

/// What a host keeps of one scope, so that `tools()` needs no round trip.
struct scope_record {
  std::uint64_t id = 0;
  std::string name;
  /// Outermost first.
  std::vector<std::uint64_t> ancestors;
  /// Null if it was closed from the start.
  actors::scope_actor actor;
  /// Whether that was for its name or its parent.
  bool is_refused = false;
  /// Never null.
  std::shared_ptr<client_actors> client;
  /// Whether those end with this scope.
  bool owns_client = false;

  // Guarded by the runtime's mutex.
  actors::shared<protocol::scope_view> view;
  /// Known here before the actor reports them, for a child that is opened at once.
  std::vector<protocol::tool_filter> filters;
  /// By the id of the scope that has each, so outermost first, and then oldest first.
  std::multimap<std::uint64_t, approver> approvers;
  bool open = false;
};

/// One host's actors, seen from its threads. Handles keep it, but nothing that it ran, alive.
class runtime : public std::enable_shared_from_this<runtime> {
 public:
  /// `store_path` may be empty.
  static std::shared_ptr<runtime> start(caf::actor_system& system, actors::io_services io,
                                        const std::string& store_path, config configuration,
                                        host_options options);
  /// One more workspace under the supervisor of `owner`, which must be finished last.
  static std::shared_ptr<runtime> start_tenant(runtime& owner, actors::tenant_info terms,
                                               config configuration, host_options options);
  /// `owner` is null except for a guest.
  runtime(caf::actor_system& system, host_options options, std::size_t memory_bytes,
          const runtime* owner);

  /// Asks an actor, and hands `convert` of its answer to the host.
  template <class T, class Answer = T, class Actor, class Message, class Convert = std::identity>
  pending<T> ask(const Actor& target, Message message, Convert convert = {}) {
    auto op = std::make_shared<operation<T>>(continuations_);
    endpoint_->request<Answer>(target, endpoint_->next_ticket(), std::move(message),
                               [=](result<Answer> answer) {
                                 if (!answer) return op->complete(answer.error());
                                 if constexpr (std::is_void_v<T>)
                                   op->complete({});
                                 else
                                   op->complete(convert(std::move(*answer)));
                               });
    return pending<T>{std::move(op)};
  }

  /// The same for the runtime's own pools, which may wait.
  template <class T, class Actor, class Message>
  result<T> await(const Actor& target, Message message) {
    const auto op = std::make_shared<operation<T>>(continuations_);
    endpoint_->request<T>(target, endpoint_->next_ticket(), std::move(message),
                          [op](result<T> answer) { op->complete(std::move(answer)); });
    op->join();
    return op->outcome;
  }

  template <class T>
  pending<T> fail(error failure) {
    auto op = std::make_shared<operation<T>>(continuations_);
    op->complete(std::move(failure));
    return pending<T>{std::move(op)};
  }

  /// For an operation of several steps. `done` runs on an actor's thread, and must not block.
  template <class T>
  std::shared_ptr<operation<T>> new_operation() const {
    return std::make_shared<operation<T>>(continuations_);
  }
  template <class T, class Actor, class Message, class Done>
  void request(const Actor& target, Message message, Done done) {
    endpoint_->request<T>(target, endpoint_->next_ticket(), std::move(message), std::move(done));
  }
  template <class Actor, class Message>
  void send(const Actor& target, Message message) {
    endpoint_->send(target, std::move(message));
  }

  const actors::workspace_actor& workspace() const { return workspace_; }
  const actors::supervisor_actor& supervisor() const { return supervisor_; }
  /// Null outside a cluster.
  actors::membership* cluster() const { return cluster_.get(); }
  caf::actor_system& system() const { return system_; }
  const actors::io_services& io() const { return *io_; }
  /// Null on a virtual clock.
  transports::reactor* reactor() const { return io_->reactor; }
  /// Says that a gateway's client is attached, for as long as the handle lives.
  subscription register_client(const actors::workspace_actor& at);
  pending<ready_report> wait_ready(const ready_options& options);

  // Scopes: `scopes.cpp`.
  const std::shared_ptr<scope_record>& main_scope() const { return main_scope_; }
  /// With `client`, the scope and its descendants are that client if `allows_own_workspace` allows
  /// it, and get copies of the servers as it needs them.
  std::shared_ptr<scope_record> open_scope(const scope_record* parent, std::string name,
                                           scope_options options,
                                           std::optional<actors::client_identity> client = {});
  /// False in a cluster, and for a scope that is some other client's than the host's.
  bool allows_own_workspace(const scope_record& parent) const {
    return !cluster_ && belongs_to_host(parent);
  }
  bool belongs_to_host(const scope_record& asked) const {
    return !is_tenant_ && asked.client == host_client_;
  }
  bool is_tenant() const { return is_tenant_; }
  /// What must be applied, one after the other, to make another scope as narrow.
  std::vector<scope_options> limits_of(const scope_record& limited);
  void close_scope(scope_record& closed);
  void close_tree(scope_record& root);
  bool is_open(const scope_record& asked);
  std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>> tool_view_of(
      const scope_record& viewer);
  std::uint64_t revision() const { return revision_; }
  pending<void> select(const scope_record& viewer, std::vector<std::string> names);

  // Calls: `calls.cpp`.
  /// For `tool_result` and `json_text`.
  template <class T>
  pending<T> call(const scope_record& caller, std::string server, protocol::call_request request,
                  call_options options);

  // Logins: `logins.cpp`.
  pending<void> login(std::string server, login_options options);
  pending<void> paste_redirect(std::string address);
  pending<void> logout(std::string server);

  // Events: `events.cpp`.
  subscription subscribe(std::uint8_t topic, std::function<void(const actors::event&)> callback);

  pending<void> shutdown();
  /// Shuts down, and waits until no callback runs and no thread uses the actor system.
  void finish();

 private:
  friend class actor_runtime_adapter;
  struct listener;

  void open(actors::io_services io, config configuration,
            std::optional<actors::tenant_info> tenant);
  void spawn_actors(std::optional<actors::tenant_info> tenant);
  template <class Actor>
  Actor track_lifetime(Actor spawned) {
    ++live_actors_;
    caf::actor_cast<caf::abstract_actor*>(spawned)->attach_functor(
        [self = shared_from_this()] { self->on_actor_gone(); });
    return spawned;
  }
  std::shared_ptr<client_actors> spawn_client(const actors::client_identity& client);
  void stop_client(const client_actors& ended);
  void run_shutdown_hooks();
  void stop_actors();
  void on_actor_gone();

  void receive(caf::type_erased_tuple& message);
  void on(actors::snapshot_published& published);
  void on(actors::view_changed& changed);
  void on(actors::call_progress& update);
  void on(actors::approval_wanted& wanted);
  void on(actors::approval_withdrawn& withdrawn);
  void on(actors::events_arrived& arrived);
  void on(actors::question_asked& asked);
  void on(actors::question_withdrawn& withdrawn);
  void narrow(const scope_record& narrowed, const scope_options& options);
  void request_approval(actors::shared<std::vector<approver>> hooks, std::size_t next,
                        actors::shared<approval_request> request, responder_table<bool>::key asked,
                        const actors::scope_actor& asker);

  caf::actor_system& system_;
  host_options options_;
  const std::size_t scope_bytes_;
  /// A guest has its owner's supervisor, credentials, connections and threads.
  const bool is_tenant_;
  const std::shared_ptr<callback_runner> runner_;
  const std::shared_ptr<strand> continuations_;
  const std::shared_ptr<responder_table<json_text>> questions_;
  const std::shared_ptr<responder_table<bool>> approvals_;

  actors::host_actor address_;
  actor_endpoint* endpoint_ = nullptr;
  actors::shared<actors::io_services> io_;
  std::shared_ptr<actors::membership> cluster_;
  actors::credentials_actor credentials_;
  actors::supervisor_actor supervisor_;
  protocol::client_profile profile_;
  const std::shared_ptr<client_actors> host_client_ = std::make_shared<client_actors>();
  actors::events_actor& events_ = host_client_->events;
  actors::workspace_actor& workspace_ = host_client_->workspace;
  std::shared_ptr<scope_record> main_scope_;
  subscription logger_;
  std::atomic<std::size_t> live_actors_{0};
  const std::shared_ptr<operation<void>> shut_down_;

  std::atomic<std::uint64_t> revision_{0};

  std::mutex mutex_;
  bool closing_ = false;
  /// By id, the host's own included.
  std::map<std::uint64_t, std::shared_ptr<client_actors>> clients_{{0, host_client_}};
  std::uint64_t last_client_ = 0;
  std::map<std::string, std::shared_ptr<scope_record>> scopes_by_name_;
  std::map<std::uint64_t, scope_record*> scopes_by_id_;
  std::map<std::uint64_t, std::shared_ptr<progress_forwarder>> progress_;
  std::map<std::uint64_t, std::weak_ptr<listener>> listeners_;
  /// For gateways, which use the reactor and so must close before the host does.
  transports::reactor* reactor_ = nullptr;
  std::vector<std::weak_ptr<task>> shutdown_hooks_;
};

}  // namespace troupe::services

namespace troupe {

class scope::impl {
 public:
  static scope make(std::shared_ptr<services::runtime> runtime,
                    std::shared_ptr<services::scope_record> record) {
    return scope{std::make_shared<impl>(impl{std::move(runtime), std::move(record)})};
  }
  static const impl& of(const scope& handle) { return *handle.impl_; }

  std::shared_ptr<services::runtime> runtime;
  std::shared_ptr<services::scope_record> record;
};

}  // namespace troupe
