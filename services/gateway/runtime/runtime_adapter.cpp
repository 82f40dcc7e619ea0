#include "services/gateway/runtime/runtime_adapter.hpp"

#include <algorithm>

#include "services/gateway/runtime/login_backend.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/process_memory.hpp"

namespace troupe::services {
namespace {

/// Reads `/proc`, so it may block.
std::vector<serving::measured_copy> measure(const std::vector<actors::server_copy>& copies,
                                            milliseconds now) {
  const transports::process_memory memory;
  std::vector<serving::measured_copy> measured;
  for (const auto& copy : copies) {
    measured.push_back(
        {copy, copy.process != 0 ? memory.of_tree(copy.process) : 0, now - copy.connected_at});
    measured.back().copy.info.name = copy.spec->entry.name;
  }
  std::ranges::stable_sort(measured, {}, [](const auto& each) { return each.copy.info.name; });
  return measured;
}

}  // namespace

/// Has a `mailboxless_endpoint` of its own, so that nothing on a call's path goes through the
/// host's callbacks.
class actor_runtime_adapter final : public serving::runtime_adapter {
 public:
  actor_runtime_adapter(const scope::impl& served, transports::reactor& io,
                        serving::actor_reply_listener& listener)
      : host_(served.runtime),
        client_(served.record->client),
        listener_(listener),
        to_reactor_{io, alive_} {
    endpoint_ = actors::mailboxless_endpoint::open<actors::call_progress, actors::call_notification,
                                                   actors::call_question, actors::events_arrived,
                                                   actors::snapshot_published>(
        host_->system(), [to_reactor = to_reactor_](auto& received) {
          to_reactor.post([message = std::move(received)](actor_runtime_adapter& self) mutable {
            self.on(message);
          });
        });
    endpoint_->on_untracked_answer<json_text>([to_reactor = to_reactor_](std::uint64_t ticket,
                                                                         result<json_text> answer) {
      to_reactor.post([ticket, outcome = std::move(answer)](actor_runtime_adapter& self) mutable {
        self.listener_.on_ended(ticket, std::move(outcome));
      });
    });
    endpoint_->send(client_->catalog,
                    actors::watch_catalog{endpoint_->address<actors::catalog_watcher>()});
    for (const auto topic : {actors::topic_of<server_info>(), actors::topic_of<list_change>(),
                             actors::topic_of<resource_update>()}) {
      subscriptions_.push_back(host_->next_ticket());
      endpoint_->send(client_->events, actors::subscribe{subscriptions_.back(), topic,
                                                         endpoint_->address<actors::host_actor>()});
    }
  }

  ~actor_runtime_adapter() override {
    alive_.reset();
    for (const auto id : subscriptions_) endpoint_->send(client_->events, actors::unsubscribe{id});
    endpoint_->close();
  }

  subscription register_client() override { return host_->register_client(client_->workspace); }
  std::uint64_t next_number() override { return host_->next_ticket(); }

  actors::shared<std::set<std::string, std::less<>>> personal_servers() const override {
    return client_->personal_servers;
  }

  void warn(const std::string& text) override { host_->warn(text); }
  void offload(std::function<void()> work) override { host_->io().offload(std::move(work)); }

  std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>> tool_view_of(
      const scope& viewer) override {
    return runtime::tool_view_of(*scope::impl::of(viewer).record);
  }

  void call(const scope& caller, std::uint64_t ticket, std::string&& server,
            protocol::call_request&& request, protocol::gateway_call_context&& context) override {
    endpoint_->request_untracked<json_text>(
        actor_of(caller), ticket,
        actors::call{ticket,
                     std::move(server),
                     std::move(request),
                     {},
                     client_->snapshot_revision,
                     std::make_shared<protocol::gateway_call_context>(std::move(context))});
  }

  void cancel(const scope& caller, std::uint64_t ticket) override {
    endpoint_->send(actor_of(caller), actors::cancel_call{ticket});
  }

  void await_ready(std::optional<ready_options> options, std::function<void()> done) override {
    ask<ready_report>(actors::await_ready{std::move(options)},
                      [done = std::move(done)](auto&&) { done(); });
  }

  void list_servers(callback<std::vector<server_info>> done) override {
    ask(actors::list_servers{}, std::move(done));
  }

  void connect(const std::string& server) override {
    ask<server_info>(actors::connect_server{server}, [](auto&&) {});
  }

  void reconnect(const std::string& server, callback<server_info> done) override {
    ask(actors::connect_server{server, protocol::connect_reason::reconnect}, std::move(done));
  }

  void read_log(const std::string& server, callback<std::string> done) override {
    ask(actors::read_log{server}, std::move(done));
  }

  void list_copies(callback<std::vector<serving::measured_copy>> done) override {
    if (host_->cluster() != nullptr) return done(std::vector<serving::measured_copy>{});
    ask_actor<std::vector<actors::server_copy>>(
        host_->supervisor(), actors::list_instances{}, [this, done](const auto& copies) {
          if (!copies) return done(copies.error());
          offload([to_reactor = to_reactor_, done, copies, now = host_->io().wall_clock()] {
            to_reactor.post([done, measured = measure(*copies, now)](actor_runtime_adapter&) {
              done(measured);
            });
          });
        });
  }

  void read_log_of_copy(std::uint64_t copy, callback<std::string> done) override {
    control({copy, actors::control_copy::action::read_log}, std::move(done));
  }

  void stop_copy(std::uint64_t copy, callback<std::string> done) override {
    control({copy, actors::control_copy::action::stop}, std::move(done));
  }

  void fetch_lists(const std::string& server,
                   callback<std::vector<actors::server_list>> done) override {
    ask(actors::fetch_lists{server,
                            {list_kind::resources, list_kind::resource_templates,
                             list_kind::prompts},
                            false,
                            true},
        std::move(done));
  }

  void declare_roots(json_text roots, std::function<void()> done) override {
    ask<void>(actors::declare_roots{std::move(roots)},
              [done = std::move(done)](auto&&) { done(); });
  }

  void declare_capabilities(const std::string& server, protocol::relayed_capabilities declared,
                            std::function<void()> done) override {
    ask<void>(actors::declare_capabilities{server, std::move(declared)},
              [done = std::move(done)](auto&&) { done(); });
  }

  void follow(const std::string& server, std::vector<std::string> added,
              std::vector<std::string> removed) override {
    auto& followed = followed_[server];
    followed.uris.insert(added.begin(), added.end());
    for (const auto& uri : removed) followed.uris.erase(uri);
    followed.told = server_of(server);
    endpoint_->send(followed.told, actors::follow_uris{.uris = std::move(added),
                                                       .keeps_earlier = true,
                                                       .dropped = std::move(removed)});
    if (followed.uris.empty()) followed_.erase(server);
  }

 private:
  /// Posts a task from any thread. The task runs only if the adapter still exists.
  struct reactor_poster {
    transports::reactor& io;
    std::weak_ptr<actor_runtime_adapter*> adapter;

    template <class Task>
    void post(Task work) const {
      io.post([weak = adapter, work = std::move(work)]() mutable {
        if (const auto self = weak.lock()) work(**self);
      });
    }
  };

  /// The subscribed URIs of one server, and the server actor that has been told of them.
  struct followed_server {
    std::set<std::string> uris;
    actors::server_actor told;
  };

  static const actors::scope_actor& actor_of(const scope& handle) {
    return scope::impl::of(handle).record->actor;
  }

  template <class T, class Message>
  void ask(Message message, callback<T> done) {
    ask_actor(client_->workspace, std::move(message), std::move(done));
  }

  void control(actors::control_copy order, callback<std::string> done) {
    const error unknown{errc::server_removed, "there is no such copy"};
    if (host_->cluster() != nullptr) return done(unknown);
    ask_actor<std::string>(
        host_->supervisor(), order, [unknown, done = std::move(done)](const auto& outcome) {
          done(!outcome && outcome.error().code == unknown.code ? unknown : outcome);
        });
  }

  template <class T, class Actor, class Message>
  void ask_actor(const Actor& target, Message message, callback<T> done) {
    endpoint_->request<T>(target, next_number(), std::move(message),
                          [to_reactor = to_reactor_, done = std::move(done)](result<T> answer) {
                            to_reactor.post([done, answer = std::move(answer)](
                                                actor_runtime_adapter&) { done(answer); });
                          });
  }

  actors::server_actor server_of(const std::string& name) const {
    if (!current_) return {};
    const auto found = current_->routes.find(name);
    return found != current_->routes.end() ? found->second.server : actors::server_actor{};
  }

  void on(actors::call_progress& update) { listener_.on_progress(update.ticket, update.report); }
  void on(actors::call_notification& sent) {
    listener_.on_notification(sent.client, sent.ticket, sent.method, sent.params);
  }

  void on(actors::call_question& asked) {
    if (asked.method.empty()) return listener_.on_question_withdrawn(asked.ticket, asked.id);
    listener_.on_question(
        asked.ticket, {asked.id, std::move(asked.method), std::move(asked.params),
                       [this, asker = asked.asker, id = asked.id](result<json_text> answer) {
                         endpoint_->send(asker, actors::question_answered{id, std::move(answer)});
                       }});
  }

  void on(actors::events_arrived& arrived) {
    listener_.on_events(arrived.events);
    endpoint_->send(client_->events, actors::events_handled{arrived.id});
  }

  void on(actors::snapshot_published& published) {
    current_ = std::move(published.current);
    for (auto& [name, followed] : followed_) {
      if (followed.told == server_of(name)) continue;
      endpoint_->send(std::exchange(followed.told, server_of(name)), actors::follow_uris{});
      endpoint_->send(followed.told,
                      actors::follow_uris{{followed.uris.begin(), followed.uris.end()}});
    }
    serving::server_routes routes;
    for (const auto& [name, to] : current_->routes)
      routes.emplace(
          name, serving::server_route{to.refusal, to.required, to.info && to.info->change_error});
    listener_.on_routes(std::move(routes));
  }

  const std::shared_ptr<runtime> host_;
  const std::shared_ptr<client_actors> client_;
  serving::actor_reply_listener& listener_;
  std::shared_ptr<actor_runtime_adapter*> alive_ = std::make_shared<actor_runtime_adapter*>(this);
  const reactor_poster to_reactor_;
  std::shared_ptr<actors::mailboxless_endpoint> endpoint_;
  std::vector<std::uint64_t> subscriptions_;
  actors::shared<actors::snapshot> current_;
  std::map<std::string, followed_server> followed_;
};

}  // namespace troupe::services

namespace troupe::serving {

std::optional<host_executors> attach_to_host(
    const scope& served, std::weak_ptr<std::function<void()>> on_host_shutdown) {
  auto& host = *scope::impl::of(served).runtime;
  auto* const io = host.add_shutdown_hook(std::move(on_host_shutdown));
  if (io == nullptr) return {};
  return host_executors{*io, host.continuations()};
}

std::unique_ptr<runtime_adapter> runtime_adapter::open(const scope& served, transports::reactor& io,
                                                       actor_reply_listener& listener) {
  return std::make_unique<services::actor_runtime_adapter>(scope::impl::of(served), io, listener);
}

scope_owner scope_owner_of(const scope& served) {
  const auto& host = scope::impl::of(served).runtime;
  const auto& record = scope::impl::of(served).record;
  if (host->is_tenant()) return scope_owner::daemon;
  if (host->cluster() != nullptr) return scope_owner::cluster;
  return host->belongs_to_host(*record) ? scope_owner::host : scope_owner::client;
}

std::function<void(std::function<void()>)> oauth_pool_of(const scope& served) {
  const auto& io = scope::impl::of(served).runtime->io();
  return io.offload_oauth ? io.offload_oauth : io.offload;
}

login_backend login_backend_of(const scope& served) {
  const auto host = scope::impl::of(served).runtime;
  return {host->io().credentials,
          [host](const std::string& server) {
            return host->await<protocol::launch>(host->workspace(),
                                                 actors::resolve_server{server, false});
          },
          [host] { host->announce_logins(); }};
}

scope open_client_scope(const scope& served, std::string name,
                        const actors::client_identity& client) {
  const auto& host = scope::impl::of(served).runtime;
  const auto& record = scope::impl::of(served).record;
  return scope::impl::make(host, host->open_scope(record.get(), std::move(name), {}, client));
}

}  // namespace troupe::serving
