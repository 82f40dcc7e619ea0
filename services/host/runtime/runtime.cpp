// Starts a host's actors, and ends them in order.

#include "services/host/runtime/runtime.hpp"

#include "actors/auth/credentials.hpp"
#include "actors/runtime/spawn.hpp"
#include "protocol/text/text.hpp"

namespace troupe::services {

std::shared_ptr<runtime> runtime::start(caf::actor_system& system, actors::io_services io,
                                        const std::string& store_path, config configuration,
                                        host_options options) {
  io.lookup_variable = std::move(options.lookup_variable);
  io.load = std::move(options.load);
  auto on_filtered_key = std::move(options.on_filtered_key);
  if (io.cluster) io.cluster->add_limits(io);
  auto made = std::make_shared<runtime>(system, std::move(options), io.budget->total(), nullptr);
  const auto warn = [weak = std::weak_ptr{made}](const std::string& problem) {
    if (const auto self = weak.lock())
      self->endpoint_->send(
          self->events_,
          actors::publish{{log_record{log_level::warning, {}, protocol::escape_line(problem)}}});
  };
  if (!store_path.empty()) io.store = std::make_shared<transports::store>(store_path, warn);
  const auto report = [warn](const std::string& message) {
    warn("a callback threw an exception: " + message);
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
  made->open(std::move(io), std::move(configuration), std::nullopt);
  return made;
}

std::shared_ptr<runtime> runtime::start_tenant(runtime& owner, actors::tenant_info terms,
                                               config configuration, host_options options) {
  auto io = *owner.io_;
  io.cluster = nullptr;
  io.load = std::move(options.load);
  if (!options.watch_config) io.watch_files = nullptr;
  auto made =
      std::make_shared<runtime>(owner.system_, std::move(options), io.budget->total(), &owner);
  made->credentials_ = owner.credentials_;
  made->supervisor_ = owner.supervisor_;
  made->open(std::move(io), std::move(configuration), std::move(terms));
  return made;
}

void runtime::open(actors::io_services io, config configuration,
                   std::optional<actors::tenant_info> tenant) {
  io_ = std::make_shared<const actors::io_services>(std::move(io));
  std::tie(address_, endpoint_) =
      actor_endpoint::open(system_, [weak = weak_from_this()](caf::type_erased_tuple& mail) {
        if (const auto self = weak.lock()) self->receive(mail);
      });
  spawn_actors(std::move(tenant));
  ask<void>(workspace_, actors::configure{std::make_shared<config>(std::move(configuration))});
}

runtime::runtime(caf::actor_system& system, host_options options, std::size_t memory_bytes,
                 const runtime* owner)
    : system_(system),
      options_(std::move(options)),
      scope_bytes_(memory_bytes / 2),
      is_tenant_(owner != nullptr),
      runner_(is_tenant_ ? owner->runner_
                         : std::make_shared<callback_runner>(std::move(options_.executor))),
      continuations_(std::make_shared<strand>(runner_)),
      questions_(std::make_shared<responder_table<json_text>>(runner_)),
      approvals_(std::make_shared<responder_table<bool>>(runner_)),
      shut_down_(std::make_shared<operation<void>>(continuations_)) {
  shut_down_->on_cancel = [] {};
}

void runtime::spawn_actors(std::optional<actors::tenant_info> tenant) {
  reactor_ = io_->reactor;
  const bool named = !options_.client_name.empty();
  profile_ = {named ? options_.client_name : "troupe",
              named ? options_.client_version : std::string{version()},
              {},
              static_cast<bool>(options_.on_elicit),
              static_cast<bool>(options_.on_sample),
              static_cast<bool>(options_.on_auth_challenge)};
  if (!is_tenant_) {
    credentials_ = track_lifetime(actors::spawn_credentials(system_, io_));
    supervisor_ = track_lifetime(actors::spawn_supervisor(system_, io_, credentials_));
  }
  events_ = track_lifetime(actors::spawn_events(system_));
  host_client_->catalog = track_lifetime(actors::spawn_catalog(system_, events_));
  actors::workspace_setup setup{io_,      supervisor_, credentials_,       host_client_->catalog,
                                address_, profile_,    options_.autostart, std::move(tenant)};
  cluster_ = io_->cluster;
  workspace_ = track_lifetime(cluster_ ? cluster_->open(system_, std::move(setup), events_,
                                                        [this](caf::strong_actor_ptr other) {
                                                          track_lifetime(std::move(other));
                                                        })
                                       : actors::spawn_workspace(system_, std::move(setup)));
  endpoint_->send(host_client_->catalog,
                  actors::watch_catalog{caf::actor_cast<actors::catalog_watcher>(address_)});
  main_scope_ = open_scope(nullptr, "main", {});
  if (options_.logger)
    logger_ = subscribe(actors::topic_of<log_record>(),
                        [logger = std::move(options_.logger)](const actors::event& happened) {
                          try {
                            logger(std::get<log_record>(happened));
                          } catch (...) {
                            // Logging this would only call the logger again.
                          }
                        });
}

/// The mutex is held.
std::shared_ptr<client_actors> runtime::spawn_client(const actors::client_identity& client) {
  constexpr int slot_bits = 32;
  auto made = std::make_shared<client_actors>();
  made->id = ++last_client_;
  // Until its first snapshot, so that a request's headers can be checked against its tool.
  made->tools = host_client_->tools;
  made->events = track_lifetime(actors::spawn_events(system_));
  made->catalog = track_lifetime(actors::spawn_catalog(system_, made->events, made->id));
  made->workspace = track_lifetime(actors::spawn_workspace(
      system_, {io_, supervisor_, credentials_, made->catalog, address_, profile_, false,
                std::nullopt, client, workspace_, events_, made->id << slot_bits}));
  endpoint_->send(made->catalog,
                  actors::watch_catalog{caf::actor_cast<actors::catalog_watcher>(address_)});
  return clients_[made->id] = made;
}

void runtime::stop_client(const client_actors& ended) {
  endpoint_->send(ended.workspace, actors::stop{});
  // The catalog passes on the events that it holds as it stops.
  ended.catalog->attach_functor([self = shared_from_this(), events = ended.events] {
    self->endpoint_->send(events, actors::stop{});
  });
  endpoint_->send(ended.catalog, actors::stop{});
}

subscription runtime::register_client(const actors::workspace_actor& at) {
  endpoint_->send(at, actors::client_count_changed{1});
  const auto leave = [weak = weak_from_this(), at](void*) {
    if (const auto self = weak.lock()) self->endpoint_->send(at, actors::client_count_changed{-1});
  };
  return subscription{std::shared_ptr<void>{this, leave}};
}

pending<ready_report> runtime::wait_ready(const ready_options& options) {
  auto op = std::make_shared<operation<ready_report>>(continuations_);
  const auto send_request = [weak = weak_from_this(), options](
                                const std::shared_ptr<operation<ready_report>>& waiter,
                                bool awaits_callbacks) {
    if (const auto self = weak.lock())
      self->endpoint_->request<ready_report>(
          self->workspace_, self->endpoint_->next_ticket(),
          actors::await_ready{options, awaits_callbacks},
          [waiter](result<ready_report> report) { waiter->complete(std::move(report)); });
  };
  // The thread that blocks may be the very one that would run the callbacks.
  if (runner_->uses_executor())
    op->on_block = [send_request, waiter = std::weak_ptr{op}] {
      send_request(waiter.lock(), false);
    };
  send_request(op, true);
  return pending<ready_report>{std::move(op)};
}

/// The workspace takes no more orders, the servers answer their calls and stop, the other actors
/// follow, and then the processes are waited for.
pending<void> runtime::shutdown() {
  std::unique_lock lock{mutex_};
  if (std::exchange(closing_, true)) return pending<void>{shut_down_};
  lock.unlock();
  endpoint_->request<void>(workspace_, endpoint_->next_ticket(), actors::shut_down{},
                           [self = shared_from_this()](auto&&) {
                             if (self->is_tenant_) return self->stop_actors();
                             self->endpoint_->request<void>(
                                 self->supervisor_, self->endpoint_->next_ticket(),
                                 actors::shut_down{}, [self](auto&&) { self->stop_actors(); });
                           });
  return pending<void>{shut_down_};
}

void runtime::stop_actors() {
  std::unique_lock lock{mutex_};
  const auto scopes = scopes_by_name_;
  const auto clients = clients_;
  lock.unlock();
  for (const auto& [name, record] : scopes) endpoint_->send(record->actor, actors::stop{});
  for (const auto& [id, client] : clients) stop_client(*client);
  if (!is_tenant_) endpoint_->send(credentials_, actors::stop{});
}

void runtime::on_actor_gone() {
  if (--live_actors_ > 0) return;
  endpoint_->close();
  questions_->withdraw({0, 0}, {UINT64_MAX, UINT64_MAX});
  {
    const std::lock_guard lock{mutex_};
    for (const auto& [id, client] : clients_) client->tools = std::make_shared<protocol::catalog>();
  }
  if (is_tenant_) return shut_down_->complete({});
  io_->connector->when_drained([done = shut_down_] { done->complete({}); });
}

void runtime::run_shutdown_hooks() {
  std::unique_lock lock{mutex_};
  reactor_ = nullptr;
  const auto due = std::exchange(shutdown_hooks_, {});
  lock.unlock();
  for (const auto& shutdown_hook : due)
    if (const auto close = shutdown_hook.lock()) (*close)();
}

void runtime::finish() {
  run_shutdown_hooks();
  shutdown();
  shut_down_->join();
  endpoint_->wait_for_senders();
  if (cluster_) cluster_->close();
  if (!is_tenant_) runner_->stop();
  // The store and the connections go with the host, not with the last handle.
  io_ = std::make_shared<const actors::io_services>();
  // Hooks and handlers can hold scopes, which hold this object.
  logger_.reset();
  std::vector<decltype(scope_record::approvers)> hooks;
  std::unique_lock lock{mutex_};
  for (const auto& [name, record] : scopes_by_name_)
    hooks.push_back(std::exchange(record->approvers, {}));
  const auto handlers = std::exchange(options_, {});
  lock.unlock();
}

void runtime::receive(caf::type_erased_tuple& message) {
  const auto handle = [&]<class Message>(std::type_identity<actors::takes<Message>>) {
    if (!message.match_elements<Message>()) return false;
    on(message.get_mutable_as<Message>(0));
    return true;
  };
  [&]<class... Signatures>(caf::detail::type_list<Signatures...>) {
    static_cast<void>((handle(std::type_identity<Signatures>{}) || ...));
  }(actors::host_actor::signatures{});
}

}  // namespace troupe::services
