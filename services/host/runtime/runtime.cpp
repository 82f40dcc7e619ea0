// Spawns a host's actors, and ends them in order.

#include "services/host/runtime/runtime.hpp"

#include "actors/auth/credentials.hpp"
#include "actors/runtime/spawn.hpp"
#include "config/secrets/secret_file.hpp"
#include "protocol/text/text.hpp"
#include "transports/oauth/credential_store.hpp"

namespace troupe::services {

runtime::runtime(caf::actor_system& system, host_options options, const runtime* owner)
    : system_(system),
      options_(std::move(options)),
      is_tenant_(owner != nullptr),
      runner_(is_tenant_ ? owner->runner_
                         : std::make_shared<callback_runner>(std::move(options_.executor))),
      continuations_(std::make_shared<strand>(runner_)),
      questions_(std::make_shared<open_question_table>(runner_)),
      approvals_(std::make_shared<open_question_table>(runner_)),
      shut_down_(new_operation<void>()) {
  shut_down_->on_cancel = [] {};
}

std::shared_ptr<runtime> runtime::start(caf::actor_system& system, actors::io_services io,
                                        config configuration, host_options options) {
  const auto store_path = options.store.value_or("");
  io.lookup_variable = std::move(options.lookup_variable);
  io.load = std::move(options.load);
  io.on_launch = std::move(options.on_launch);
  io.renews_entries = static_cast<bool>(options.renew_entry);
  auto token_store = std::move(options.token_store);
  auto tool_cache = std::move(options.tool_cache);
  auto on_filtered_key = std::move(options.on_filtered_key);
  if (io.cluster) io.cluster->add_limits(io);
  auto made = std::make_shared<runtime>(system, std::move(options), nullptr);
  const auto log_problem = [weak = std::weak_ptr{made}](const std::string& problem) {
    if (const auto self = weak.lock()) self->warn(protocol::escape_line(problem));
  };
  if (!store_path.empty()) io.store = std::make_shared<transports::store>(store_path, log_problem);
  io.tool_cache = io.store;
  if (tool_cache)
    io.tool_cache =
        std::make_shared<transports::host_tool_cache>(std::move(tool_cache), log_problem);
  io.credentials = std::make_shared<oauth::credential_store>(
      io.store,
      token_store ? std::make_shared<transports::host_storage>(std::move(token_store),
                                                               "token_store", log_problem)
                  : nullptr,
      configuration::read_store_keys(configuration.environment.value_or(string_map{})));
  const auto report = [log_problem](const std::string& message) {
    log_problem("a callback threw an exception: " + message);
  };
  made->runner_->on_exception(report);
  if (on_filtered_key)
    io.on_filtered_key = [hook = std::move(on_filtered_key), report](const std::string& filter,
                                                                     const std::string& key) {
      try {
        hook(filter, key);
      } catch (...) {
        report(protocol::current_exception_message());
      }
    };
  made->spawn_actors(std::move(io), std::move(configuration), std::nullopt);
  return made;
}

std::shared_ptr<runtime> runtime::start_tenant(runtime& owner, actors::tenant_info terms,
                                               config configuration, host_options options) {
  auto io = *owner.io_;
  io.cluster = nullptr;
  io.load = std::move(options.load);
  if (!options.watch_config) io.watch_files = nullptr;
  auto made = std::make_shared<runtime>(owner.system_, std::move(options), &owner);
  made->credentials_ = owner.credentials_;
  made->supervisor_ = owner.supervisor_;
  made->spawn_actors(std::move(io), std::move(configuration), std::move(terms));
  return made;
}

template <class Actor>
Actor runtime::track_lifetime(Actor spawned) {
  ++live_actors_;
  actors::when_terminated(spawned, std::bind_front(&runtime::on_actor_gone, shared_from_this()));
  return spawned;
}

void runtime::spawn_actors(actors::io_services io, config configuration,
                           std::optional<actors::tenant_info> tenant) {
  io_ = std::make_shared<const actors::io_services>(std::move(io));
  cluster_ = io_->cluster;
  endpoint_ =
      actors::mailboxless_endpoint::open<actors::call_progress, actors::view_changed,
                                         actors::approval_wanted, actors::approval_withdrawn,
                                         actors::question_asked, actors::question_withdrawn>(
          system_, [weak = weak_from_this()](auto& message) {
            if (const auto self = weak.lock()) self->on(message);
          });
  const bool named = !options_.client_name.empty();
  profile_ = {named ? options_.client_name : "troupe",
              named ? options_.client_version : std::string{version()},
              {},
              static_cast<bool>(options_.on_elicit),
              static_cast<bool>(options_.on_sample),
              options_.on_auth_challenge || options_.renew_entry};
  if (!is_tenant_) {
    credentials_ = track_lifetime(actors::spawn_credentials(system_, io_));
    supervisor_ = track_lifetime(actors::spawn_supervisor(system_, io_, credentials_));
  }
  spawn_catalog(host_client_);
  actors::workspace_setup setup{io_,
                                supervisor_,
                                credentials_,
                                host_client_->catalog,
                                endpoint_->address<actors::host_actor>(),
                                profile_,
                                options_.autostart,
                                std::move(tenant)};
  setup.connects_before_replacing = options_.connect_before_replacing && !cluster_;
  host_client_->workspace =
      track_lifetime(cluster_ ? cluster_->open(system_, std::move(setup), events(),
                                               [this](const auto& other) { track_lifetime(other); })
                              : actors::spawn_workspace(system_, std::move(setup)));
  main_scope_ = open_scope(nullptr, "main", {});
  if (options_.logger) {
    auto write_log = [logger = std::move(options_.logger)](const actors::event& happened) {
      try {
        logger(std::get<log_record>(happened));
      } catch (...) {
        // Logging this would only call the logger again.
      }
    };
    logger_ = subscribe(actors::topic_of<log_record>(), std::move(write_log), options_.log_level);
  }
  ask<void>(workspace(), actors::configure{std::make_shared<config>(std::move(configuration))});
}

/// Spawns the client's catalog and events actors, and publishes each snapshot to readers.
void runtime::spawn_catalog(const std::shared_ptr<client_actors>& client) {
  client->events = track_lifetime(actors::spawn_events(system_));
  client->catalog = track_lifetime(actors::spawn_catalog(system_, client->events));
  // The catalog holds the watcher only while it runs, and this object outlives the actors.
  const auto watcher = actors::mailboxless_endpoint::open<actors::snapshot_published>(
      system_, [this, weak = std::weak_ptr{client}](const actors::snapshot_published& published) {
        const auto reader = weak.lock();
        if (!reader) return;
        const auto& current = *published.current;
        reader->snapshot_revision = current.revision;
        auto statuses = std::make_shared<client_actors::status_list>();
        for (const auto& [name, to] : current.routes)
          if (to.info) statuses->push_back(to.info);
        reader->statuses = std::move(statuses);
        auto personal = std::make_shared<std::set<std::string, std::less<>>>();
        for (const auto& [name, to] : current.routes)
          if (to.has_personal_logins) personal->insert(personal->end(), name);
        reader->personal_servers = std::move(personal);
        if (reader->tools.exchange(current.tools) != current.tools) ++revision_;
      });
  send(client->catalog, actors::watch_catalog{watcher->address<actors::catalog_watcher>()});
}

/// The caller holds the mutex.
std::shared_ptr<client_actors> runtime::spawn_client(const actors::client_identity& identity) {
  constexpr int slot_bits = 32;
  auto made = std::make_shared<client_actors>();
  // Until its first snapshot, so that a request's headers can be checked against its tool.
  made->tools = host_client_->tools.load();
  spawn_catalog(made);
  made->workspace = track_lifetime(actors::spawn_workspace(
      system_, {io_, supervisor_, credentials_, made->catalog,
                endpoint_->address<actors::host_actor>(), profile_, false, std::nullopt, identity,
                workspace(), events(), ++last_client_ << slot_bits}));
  return made;
}

/// The caller holds the mutex.
void runtime::spawn_scope(scope_record& record) {
  const auto& client = *record.client;
  record.actor = track_lifetime(actors::spawn_scope(
      system_,
      {record.id, client.catalog, client.events, endpoint_->address<actors::host_actor>(),
       *record.view.load(), !record.approvers.empty(), io_->budget->total() / 2,
       cluster_ ? actors::workspace_actor{} : client.workspace,
       cluster_ ? cluster_->client() : actors::client_identity{},
       cluster_ && main_scope_ ? main_scope_->actor : actors::scope_actor{}, record.for_handlers}));
}

subscription runtime::register_client(const actors::workspace_actor& at) {
  send(at, actors::client_count_changed{1});
  const auto leave = [out = endpoint_, at](void*) {
    out->send(at, actors::client_count_changed{-1});
  };
  return subscription{std::shared_ptr<void>{this, leave}};
}

pending<ready_report> runtime::wait_ready(const ready_options& options) {
  auto op = new_operation<ready_report>();
  // With an executor, the thread that blocks may be the one that would run the callbacks. So it
  // asks again, this time without waiting for them.
  if (runner_->uses_executor())
    op->on_block = [weak = weak_from_this(), waiter = std::weak_ptr{op}, options] {
      if (const auto self = weak.lock())
        self->request<ready_report>(self->workspace(), actors::await_ready{options, false},
                                    completing<ready_report>(waiter.lock()));
    };
  request<ready_report>(workspace(), actors::await_ready{options, true},
                        completing<ready_report>(op));
  return pending<ready_report>{std::move(op)};
}

std::vector<server_info> runtime::statuses() const {
  const auto latest = host_client_->statuses.load();
  std::vector<server_info> all;
  all.reserve(latest->size());
  for (const auto& info : *latest) all.push_back(*info);
  return all;
}

transports::reactor* runtime::add_shutdown_hook(std::weak_ptr<task> hook) {
  const std::lock_guard lock{mutex_};
  if (closing_ || finishing_) return nullptr;
  std::erase_if(shutdown_hooks_, [](const auto& known) { return known.expired(); });
  shutdown_hooks_.push_back(std::move(hook));
  return reactor();
}

/// First the workspace stops taking requests. Then the servers answer their calls and stop, and the
/// other actors follow. The operation ends when the servers' processes have.
pending<void> runtime::shutdown() {
  std::unique_lock lock{mutex_};
  if (closing_.exchange(true)) return pending<void>{shut_down_};
  lock.unlock();
  request<void>(workspace(), actors::shut_down{}, [self = shared_from_this()](auto&&) {
    if (self->is_tenant_) return self->stop_actors();
    self->request<void>(self->supervisor_, actors::shut_down{},
                        [self](auto&&) { self->stop_actors(); });
  });
  return pending<void>{shut_down_};
}

void runtime::stop_actors() {
  const auto scopes = open_scopes();
  for (const auto& record : scopes) send(record->actor, actors::stop{});
  stop_client(*host_client_);
  for (const auto& record : scopes)
    if (record->owns_client) stop_client(*record->client);
  if (!is_tenant_) send(credentials_, actors::stop{});
}

void runtime::stop_client(const client_actors& ended) {
  send(ended.workspace, actors::stop{});
  // The catalog passes on the events that it holds as it stops.
  actors::when_terminated(
      ended.catalog, [out = endpoint_, last = ended.events] { out->send(last, actors::stop{}); });
  send(ended.catalog, actors::stop{});
}

void runtime::on_actor_gone() {
  if (--live_actors_ > 0) return;
  endpoint_->close();
  questions_->withdraw({0, 0}, {UINT64_MAX, UINT64_MAX});
  for (const auto& record : open_scopes())
    record->client->tools = std::make_shared<protocol::catalog>();
  host_client_->statuses = std::make_shared<client_actors::status_list>();
  if (is_tenant_) return shut_down_->complete({});
  io_->connector->when_drained([done = shut_down_] { done->complete({}); });
}

void runtime::finish() {
  std::unique_lock lock{mutex_};
  finishing_ = true;
  const auto due = std::exchange(shutdown_hooks_, {});
  lock.unlock();
  for (const auto& hook : due)
    if (const auto close = hook.lock()) (*close)();

  shutdown();
  shut_down_->join();
  endpoint_->wait_for_senders();
  if (cluster_) cluster_->close();
  if (!is_tenant_) runner_->stop();

  // The store and the connections end with the host, not with the last handle. So do the host's
  // hooks and handlers, which can hold scopes, and through them this object.
  io_ = std::make_shared<const actors::io_services>();
  logger_.reset();
  options_ = {};
  std::vector<decltype(scope_record::approvers)> approvers;
  lock.lock();
  for (const auto& [id, record] : scopes_by_id_)
    approvers.push_back(std::exchange(record->approvers, {}));
  lock.unlock();
}

}  // namespace troupe::services
