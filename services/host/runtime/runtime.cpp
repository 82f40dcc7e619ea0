// Starts a host's actors, and ends them in order.

#include "services/host/runtime/runtime.hpp"

#include "actors/auth/credentials.hpp"
#include "actors/runtime/spawn.hpp"
#include "protocol/text/text.hpp"

namespace troupe::services {

std::shared_ptr<runtime> runtime::start(caf::actor_system& system, actors::io_services outside,
                                        const std::string& store_path, config configuration,
                                        host_options options) {
  outside.lookup_variable = std::move(options.lookup_variable);
  outside.load = std::move(options.load);
  auto on_filtered_key = std::move(options.on_filtered_key);
  if (outside.cluster) outside.cluster->equip(outside);
  auto made =
      std::make_shared<runtime>(system, std::move(options), outside.budget->total(), nullptr);
  const auto warn = [weak = std::weak_ptr{made}](const std::string& problem) {
    if (const auto self = weak.lock())
      self->port_->send(
          self->events_,
          actors::publish{{log_record{log_level::warning, {}, protocol::escape_line(problem)}}});
  };
  if (!store_path.empty()) outside.store = std::make_shared<transports::store>(store_path, warn);
  const auto report = [warn](const std::string& message) {
    warn("a callback threw an exception: " + message);
  };
  made->runner_->on_exception(report);
  if (on_filtered_key)
    outside.on_filtered_key = [hook = std::move(on_filtered_key), report](const std::string& filter,
                                                                          const std::string& key) {
      try {
        hook(filter, key);
      } catch (...) {
        report(protocol::current_exception_message());
      }
    };
  made->open(std::move(outside), std::move(configuration), std::nullopt);
  return made;
}

std::shared_ptr<runtime> runtime::start_guest(runtime& owner, actors::tenancy terms,
                                              config configuration, host_options options) {
  auto outside = *owner.outside_;
  outside.cluster = nullptr;
  outside.load = std::move(options.load);
  if (!options.watch_config) outside.watch_files = nullptr;
  auto made =
      std::make_shared<runtime>(owner.system_, std::move(options), outside.budget->total(), &owner);
  made->credentials_ = owner.credentials_;
  made->supervisor_ = owner.supervisor_;
  made->open(std::move(outside), std::move(configuration), std::move(terms));
  return made;
}

void runtime::open(actors::io_services outside, config configuration,
                   std::optional<actors::tenancy> tenant) {
  outside_ = std::make_shared<const actors::io_services>(std::move(outside));
  std::tie(address_, port_) =
      port::open(system_, [weak = weak_from_this()](caf::type_erased_tuple& mail) {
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
      is_guest_(owner != nullptr),
      runner_(is_guest_ ? owner->runner_
                        : std::make_shared<callback_runner>(std::move(options_.executor))),
      continuations_(std::make_shared<lane>(runner_)),
      questions_(std::make_shared<open_responses<json_text>>(runner_)),
      approvals_(std::make_shared<open_responses<bool>>(runner_)),
      shut_down_(std::make_shared<operation<void>>(continuations_)) {
  shut_down_->on_cancel = [] {};
}

void runtime::spawn_actors(std::optional<actors::tenancy> tenant) {
  io_ = outside_->reactor;
  const bool named = !options_.client_name.empty();
  profile_ = {named ? options_.client_name : "troupe",
              named ? options_.client_version : std::string{version()},
              {},
              static_cast<bool>(options_.on_elicit),
              static_cast<bool>(options_.on_sample),
              static_cast<bool>(options_.on_auth_challenge)};
  if (!is_guest_) {
    credentials_ = counted(actors::spawn_credentials(system_, outside_));
    supervisor_ = counted(actors::spawn_supervisor(system_, outside_, credentials_));
  }
  events_ = counted(actors::spawn_events(system_));
  own_->catalog = counted(actors::spawn_catalog(system_, events_));
  actors::workspace_setup setup{outside_, supervisor_, credentials_,       own_->catalog,
                                address_, profile_,    options_.autostart, std::move(tenant)};
  cluster_ = outside_->cluster;
  workspace_ = counted(
      cluster_ ? cluster_->open(system_, std::move(setup), events_,
                                [this](caf::strong_actor_ptr other) { counted(std::move(other)); })
               : actors::spawn_workspace(system_, std::move(setup)));
  port_->send(own_->catalog,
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
  made->tools = own_->tools;
  made->events = counted(actors::spawn_events(system_));
  made->catalog = counted(actors::spawn_catalog(system_, made->events, made->id));
  made->workspace = counted(actors::spawn_workspace(
      system_, {outside_, supervisor_, credentials_, made->catalog, address_, profile_, false,
                std::nullopt, client, workspace_, events_, made->id << slot_bits}));
  port_->send(made->catalog,
              actors::watch_catalog{caf::actor_cast<actors::catalog_watcher>(address_)});
  return clients_[made->id] = made;
}

void runtime::stop_client(const client_actors& ended) {
  port_->send(ended.workspace, actors::stop{});
  // The catalog passes on the events that it holds as it stops.
  ended.catalog->attach_functor([self = shared_from_this(), events = ended.events] {
    self->port_->send(events, actors::stop{});
  });
  port_->send(ended.catalog, actors::stop{});
}

subscription runtime::attend(const actors::workspace_actor& at) {
  port_->send(at, actors::attend{1});
  const auto leave = [weak = weak_from_this(), at](void*) {
    if (const auto self = weak.lock()) self->port_->send(at, actors::attend{-1});
  };
  return subscription{std::shared_ptr<void>{this, leave}};
}

pending<ready_report> runtime::wait_ready(const ready_options& options) {
  auto op = std::make_shared<operation<ready_report>>(continuations_);
  const auto raise = [weak = weak_from_this(), options](
                         const std::shared_ptr<operation<ready_report>>& waiter,
                         bool awaits_callbacks) {
    if (const auto self = weak.lock())
      self->port_->request<ready_report>(
          self->workspace_, self->port_->next_ticket(),
          actors::await_ready{options, awaits_callbacks},
          [waiter](result<ready_report> report) { waiter->complete(std::move(report)); });
  };
  // The thread that blocks may be the very one that would run the callbacks.
  if (runner_->uses_executor())
    op->on_block = [raise, waiter = std::weak_ptr{op}] { raise(waiter.lock(), false); };
  raise(op, true);
  return pending<ready_report>{std::move(op)};
}

/// The workspace takes no more orders, the servers answer their calls and stop, the other actors
/// follow, and then the processes are waited for.
pending<void> runtime::shutdown() {
  std::unique_lock lock{mutex_};
  if (std::exchange(closing_, true)) return pending<void>{shut_down_};
  lock.unlock();
  port_->request<void>(
      workspace_, port_->next_ticket(), actors::shut_down{}, [self = shared_from_this()](auto&&) {
        if (self->is_guest_) return self->stop_actors();
        self->port_->request<void>(self->supervisor_, self->port_->next_ticket(),
                                   actors::shut_down{}, [self](auto&&) { self->stop_actors(); });
      });
  return pending<void>{shut_down_};
}

void runtime::stop_actors() {
  std::unique_lock lock{mutex_};
  const auto scopes = scopes_by_name_;
  const auto clients = clients_;
  lock.unlock();
  for (const auto& [name, record] : scopes) port_->send(record->actor, actors::stop{});
  for (const auto& [id, client] : clients) stop_client(*client);
  if (!is_guest_) port_->send(credentials_, actors::stop{});
}

void runtime::on_actor_gone() {
  if (--live_actors_ > 0) return;
  port_->close();
  questions_->withdraw({0, 0}, {UINT64_MAX, UINT64_MAX});
  {
    const std::lock_guard lock{mutex_};
    for (const auto& [id, client] : clients_) client->tools = std::make_shared<protocol::catalog>();
  }
  if (is_guest_) return shut_down_->complete({});
  outside_->connector->when_drained([done = shut_down_] { done->complete({}); });
}

void runtime::close_gateways() {
  std::unique_lock lock{mutex_};
  io_ = nullptr;
  const auto farewells = std::exchange(farewells_, {});
  lock.unlock();
  for (const auto& farewell : farewells)
    if (const auto close = farewell.lock()) (*close)();
}

void runtime::finish() {
  close_gateways();
  shutdown();
  shut_down_->join();
  port_->quiesce();
  if (cluster_) cluster_->close();
  if (!is_guest_) runner_->stop();
  // The store and the connections go with the host, not with the last handle.
  outside_ = std::make_shared<const actors::io_services>();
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
