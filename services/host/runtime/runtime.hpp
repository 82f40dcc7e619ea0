#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include <troupe/host.hpp>

#include "actors/caf/mailboxless_endpoint.hpp"
#include "actors/runtime/io_services.hpp"
#include "actors/runtime/messages.hpp"
#include "services/host/async/open_question_table.hpp"
#include "services/host/async/operation.hpp"

namespace troupe::services {

using approver = decltype(scope_options::approve);
using event_callback = std::function<void(const actors::event&)>;

/// The actors that serve one client: the host itself, or one of its gateway clients or chats.
struct client_actors {
  actors::workspace_actor workspace;
  actors::catalog_actor catalog;
  actors::events_actor events;
  /// The number and the tools of the catalog's latest snapshot. Any thread may read them.
  std::atomic<std::uint64_t> snapshot_revision{0};
  std::atomic<actors::shared<protocol::catalog>> tools{std::make_shared<protocol::catalog>()};
  /// See `route::has_personal_logins`. It is set before the tools that it goes with.
  std::atomic<actors::shared<std::set<std::string, std::less<>>>> personal_servers;
  /// The statuses in that snapshot, sorted by name.
  using status_list = std::vector<actors::shared<server_info>>;
  std::atomic<actors::shared<status_list>> statuses{std::make_shared<status_list>()};
};

/// The state behind a `scope` handle. It lets `scope::tools` answer without asking the actor.
struct scope_record {
  std::uint64_t id = 0;
  std::string name;
  bool is_named = true;
  /// Their ids, outermost first.
  std::vector<std::uint64_t> ancestors;
  /// Null if the scope was never open.
  actors::scope_actor actor;
  /// Whether it was never open because its name was taken or its parent was closed.
  bool is_refused = false;
  /// Never null.
  std::shared_ptr<client_actors> client;
  /// Whether the client's actors end with this scope.
  bool owns_client = false;
  std::shared_ptr<const protocol::calling_scope> for_handlers;

  // Any thread may read these two. They change only under the runtime's mutex.
  std::atomic<bool> open{false};
  std::atomic<actors::shared<protocol::scope_view>> view{std::make_shared<protocol::scope_view>()};

  /// The approval hooks, by the id of the scope that has each: outermost first, and then oldest
  /// first. Guarded by the runtime's mutex.
  std::multimap<std::uint64_t, approver> approvers;
};

/// Starts and stops one host's actors, and is the way to them from threads that are not actors.
/// Thread-safe. Handles such as `scope` keep this object alive after the actors have ended.
class runtime : public std::enable_shared_from_this<runtime> {
 public:
  // Starting and stopping: `runtime.cpp`.

  static std::shared_ptr<runtime> start(caf::actor_system& system, actors::io_services io,
                                        config configuration, host_options options);
  /// Starts a tenant: one more workspace that shares the supervisor, credentials, store and threads
  /// of `owner`. Finish the tenant before the owner.
  static std::shared_ptr<runtime> start_tenant(runtime& owner, actors::tenant_info terms,
                                               config configuration, host_options options);
  /// `owner` is null except for a tenant.
  runtime(caf::actor_system& system, host_options options, const runtime* owner);

  pending<ready_report> wait_ready(const ready_options& options);
  /// Counts a gateway's client as attached to that workspace, for as long as the handle lives.
  subscription register_client(const actors::workspace_actor& at);
  /// Has `finish` run `hook` first, if it is still alive. Gives the reactor, which the caller may
  /// use until then. Null if the host is shutting down, or runs on a virtual clock.
  transports::reactor* add_shutdown_hook(std::weak_ptr<task> hook);
  pending<void> shutdown();
  /// Shuts down, and waits until no callback runs and no thread uses the actor system.
  void finish();

  // Talking to the actors.

  template <class Actor, class Message>
  void send(const Actor& target, Message message) {
    endpoint_->send(target, std::move(message));
  }

  /// Calls `done` with the actor's `result<T>`, on the actor's thread. It must not block.
  template <class T, class Actor, class Message, class Done>
  void request(const Actor& target, Message message, Done done) {
    endpoint_->request<T>(target, next_ticket(), std::move(message), std::move(done));
  }

  /// Makes a request for the host, which gets `convert` of the actor's `Answer`.
  template <class T, class Answer = T, class Actor, class Message, class Convert = std::identity>
  pending<T> ask(const Actor& target, Message message, Convert convert = {}) {
    auto op = new_operation<T>();
    request<Answer>(target, std::move(message), completing<Answer>(op, std::move(convert)));
    return pending<T>{std::move(op)};
  }

  /// Makes a request and blocks until the answer. For the runtime's own thread pools.
  template <class T, class Actor, class Message>
  result<T> await(const Actor& target, Message message) {
    const auto op = new_operation<T>();
    request<T>(target, std::move(message), completing<T>(op));
    op->join();
    return op->outcome;
  }

  template <class T>
  std::shared_ptr<operation<T>> new_operation() const {
    return std::make_shared<operation<T>>(continuations_);
  }

  /// An operation that has failed already.
  template <class T>
  pending<T> fail(error failure) const {
    auto op = new_operation<T>();
    op->complete(std::move(failure));
    return pending<T>{std::move(op)};
  }

  /// A number that is unique in this host.
  std::uint64_t next_ticket() { return endpoint_->next_ticket(); }
  /// Runs the callbacks of `pending::then`.
  const std::shared_ptr<strand>& continuations() const { return continuations_; }
  const actors::workspace_actor& workspace() const { return host_client_->workspace; }
  const actors::supervisor_actor& supervisor() const { return supervisor_; }
  /// Null outside a cluster.
  actors::cluster_host_extension* cluster() const { return cluster_.get(); }
  caf::actor_system& system() const { return system_; }
  const actors::io_services& io() const { return *io_; }
  /// Null on a virtual clock.
  transports::reactor* reactor() const { return io_->reactor; }
  bool is_tenant() const { return is_tenant_; }

  // Scopes: `scopes.cpp`.

  const std::shared_ptr<scope_record>& main_scope() const { return main_scope_; }
  /// With `client`, and if `allows_own_workspace(*parent)`, the new scope gets a workspace of its
  /// own. It and its descendants then call as that client, and get copies of servers as needed.
  std::shared_ptr<scope_record> open_scope(const scope_record* parent,
                                           std::optional<std::string> name, scope_options options,
                                           std::optional<actors::client_identity> client = {});
  bool allows_own_workspace(const scope_record& parent) const {
    return !cluster_ && belongs_to_host(parent);
  }
  /// Whether the scope calls as the host itself, and not as a client or a tenant.
  bool belongs_to_host(const scope_record& asked) const {
    return !is_tenant_ && asked.client == host_client_;
  }
  /// The options that, applied one after the other, limit another scope as this one is limited.
  std::vector<scope_options> limits_of(const scope_record& limited);
  void close_scope(scope_record& closed);
  void close_tree(scope_record& root);
  bool is_open(const scope_record& asked) const { return asked.open && !closing_; }
  /// The snapshots from which a scope's tool list is made. Takes no lock.
  static std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>>
  tool_view_of(const scope_record& viewer);
  std::uint64_t revision() const { return revision_; }

  // Calls: `calls.cpp` and `approvals.cpp`.

  /// `T` is `tool_result` or `json_text`.
  template <class T>
  pending<T> call(const scope_record& caller, std::string server, protocol::call_request request,
                  call_options options);

  // Logins: `logins.cpp`.

  pending<void> login(std::string server, login_options options);
  pending<void> paste_redirect(std::string address);
  pending<void> logout(std::string server);
  /// Has the servers check whether their logins have changed.
  void announce_logins() { send(credentials_, actors::logins_changed{}); }

  // Events: `events.cpp`.

  /// `level` matters only for the topic of `log_record`. With `resource`, the server is subscribed
  /// to it, and the callback gets only its updates and each `subscription_failure`.
  subscription subscribe(std::uint8_t topic, event_callback callback,
                         log_level level = log_level::debug,
                         std::optional<resource_update> resource = {});
  /// Takes no lock.
  std::vector<server_info> statuses() const;
  /// Writes to the host's log. Control characters in `text` must be escaped.
  void warn(std::string text);

 private:
  struct approval;

  /// A handler that completes `op`. Its type does not depend on the message, so that requests with
  /// the same answer share its code.
  template <class Answer, class T, class Convert = std::identity>
  static auto completing(std::shared_ptr<operation<T>> op, Convert convert = {}) {
    return [op = std::move(op), convert = std::move(convert)](result<Answer> answer) {
      if (!answer) return op->complete(answer.error());
      if constexpr (std::is_void_v<T>)
        op->complete({});
      else
        op->complete(convert(std::move(*answer)));
    };
  }

  const actors::events_actor& events() const { return host_client_->events; }

  void spawn_actors(actors::io_services io, config configuration,
                    std::optional<actors::tenant_info> tenant);
  void spawn_catalog(const std::shared_ptr<client_actors>& client);
  std::shared_ptr<client_actors> spawn_client(const actors::client_identity& identity);
  void spawn_scope(scope_record& record);
  /// Makes the shutdown wait for the actor.
  template <class Actor>
  Actor track_lifetime(Actor spawned);
  void stop_client(const client_actors& ended);
  void stop_actors();
  void on_actor_gone();

  std::vector<std::shared_ptr<scope_record>> open_scopes(const scope_record* below = nullptr);
  void narrow(const scope_record& narrowed, const scope_options& options);
  void ask_next_hook(const std::shared_ptr<approval>& needed);

  void ask_for_entry(const actors::question_asked& asked, auth_challenge challenge);

  // These run on the sending actor's thread.
  void on(actors::view_changed& changed);
  void on(actors::call_progress& update);
  void on(actors::approval_wanted& wanted);
  void on(actors::approval_withdrawn& withdrawn);
  void on(actors::question_asked& asked);
  void on(actors::question_withdrawn& withdrawn);

  // These do not change between the start and the end of the last actor.
  caf::actor_system& system_;
  host_options options_;
  const bool is_tenant_;
  const std::shared_ptr<callback_runner> runner_;
  const std::shared_ptr<strand> continuations_;
  const std::shared_ptr<open_question_table> questions_;
  const std::shared_ptr<open_question_table> approvals_;
  const std::shared_ptr<operation<void>> shut_down_;
  const std::shared_ptr<client_actors> host_client_ = std::make_shared<client_actors>();
  std::shared_ptr<actors::mailboxless_endpoint> endpoint_;
  actors::shared<actors::io_services> io_;
  std::shared_ptr<actors::cluster_host_extension> cluster_;
  actors::credentials_actor credentials_;
  actors::supervisor_actor supervisor_;
  protocol::client_profile profile_;
  std::shared_ptr<scope_record> main_scope_;
  subscription logger_;

  std::atomic<std::size_t> live_actors_{0};
  std::atomic<std::uint64_t> revision_{0};

  /// A host's threads open and close scopes and attach gateways, and get the result at once. No
  /// call takes this lock, unless it needs approval.
  std::mutex mutex_;
  std::atomic<bool> closing_{false};
  bool finishing_ = false;
  std::uint64_t last_client_ = 0;
  std::map<std::uint64_t, std::shared_ptr<scope_record>> scopes_by_id_;
  std::map<std::string, std::shared_ptr<scope_record>> scopes_by_name_;
  std::vector<std::weak_ptr<task>> shutdown_hooks_;
};

/// The runtime behind a host.
const std::shared_ptr<runtime>& runtime_of(const host& running);

}  // namespace troupe::services

namespace troupe {

/// What the copies of one `scope` handle share.
class scope::impl {
 public:
  static scope make(std::shared_ptr<services::runtime> runtime,
                    std::shared_ptr<services::scope_record> record,
                    bool closes_with_handle = false) {
    return scope{std::make_shared<impl>(std::move(runtime), std::move(record), closes_with_handle)};
  }
  static const impl& of(const scope& handle) { return *handle.impl_; }

  impl(std::shared_ptr<services::runtime> owner, std::shared_ptr<services::scope_record> state,
       bool closes)
      : runtime(std::move(owner)), record(std::move(state)), closes_with_handle(closes) {}
  impl(const impl&) = delete;
  impl& operator=(const impl&) = delete;
  ~impl() {
    if (closes_with_handle) runtime->close_scope(*record);
  }

  const std::shared_ptr<services::runtime> runtime;
  const std::shared_ptr<services::scope_record> record;
  const bool closes_with_handle;
};

}  // namespace troupe
