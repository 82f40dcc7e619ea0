#include "services/gateway/link/runtime_link.hpp"

#include "actors/caf/actor.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

/// Has a port of its own, so that nothing on a call's path goes through the host's callbacks.
class gateway_link final : public serving::runtime_link {
 public:
  static std::optional<serving::host_loan> borrow(runtime& host, std::weak_ptr<task> farewell) {
    const std::lock_guard lock{host.mutex_};
    if (host.closing_ || host.io_ == nullptr) return {};
    std::erase_if(host.farewells_, [](const auto& known) { return known.expired(); });
    host.farewells_.push_back(std::move(farewell));
    return serving::host_loan{*host.io_, host.continuations_};
  }

  gateway_link(const scope::impl& served, transports::reactor& io, serving::link_listener& listener)
      : host_(served.runtime),
        client_(served.record->client),
        listener_(listener),
        back_{io, alive_} {
    const actors::logger_release on_return;
    std::tie(address_, port_) =
        port::open(host_->system_, [back = back_](caf::type_erased_tuple& mail) {
          pass_on<actors::call_progress, actors::call_log, actors::call_question,
                  actors::events_arrived, actors::snapshot_published>(back, mail);
        });
    port_->send(client_->catalog,
                actors::watch_catalog{caf::actor_cast<actors::catalog_watcher>(address_)});
    for (const auto topic : {actors::topic_of<server_info>(), actors::topic_of<list_change>(),
                             actors::topic_of<resource_update>()}) {
      subscriptions_.push_back(host_->port_->next_ticket());
      port_->send(client_->events, actors::subscribe{subscriptions_.back(), topic, address_});
    }
  }

  ~gateway_link() override {
    alive_.reset();
    for (const auto id : subscriptions_) port_->send(client_->events, actors::unsubscribe{id});
    port_->close();
  }

  subscription attend() override { return host_->attend(client_->workspace); }
  std::uint64_t next_number() override { return host_->port_->next_ticket(); }

  void warn(const std::string& text) override {
    port_->send(host_->events_, actors::publish{{log_record{log_level::warning, {}, text}}});
  }

  std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>> sight_of(
      const scope& viewer) override {
    return host_->sight_of(*scope::impl::of(viewer).record);
  }

  void call(const scope& caller, std::uint64_t ticket, std::string server,
            protocol::call_request request, protocol::relay_terms terms) override {
    port_->request<json_text>(
        actor_of(caller), ticket,
        actors::call{ticket,
                     std::move(server),
                     std::move(request),
                     {},
                     client_->snapshot_revision,
                     std::make_shared<protocol::relay_terms>(std::move(terms))},
        [back = back_, ticket](result<json_text> outcome) {
          back.post([ticket, outcome = std::move(outcome)](gateway_link& self) mutable {
            self.listener_.on_ended(ticket, std::move(outcome));
          });
        });
  }

  void cancel(const scope& caller, std::uint64_t ticket) override {
    port_->send(actor_of(caller), actors::cancel_call{ticket});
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

  void follow(const std::string& server, std::vector<std::string> uris) override {
    auto& wish = followed_[server];
    wish.uris = std::move(uris);
    wish.told = server_of(server);
    port_->send(wish.told, actors::follow_uris{wish.uris});
    if (wish.uris.empty()) followed_.erase(server);
  }

 private:
  /// From any thread to this object, if it is still there.
  struct way_back {
    transports::reactor& io;
    std::weak_ptr<gateway_link*> link;

    template <class Task>
    void post(Task work) const {
      io.post([weak = link, work = std::move(work)]() mutable {
        if (const auto self = weak.lock()) work(**self);
      });
    }
  };

  struct followed_server {
    std::vector<std::string> uris;
    actors::server_actor told;
  };

  template <class... Messages>
  static void pass_on(const way_back& back, caf::type_erased_tuple& mail) {
    const auto attempt = [&]<class Message>(std::type_identity<Message>) {
      if (!mail.match_elements<Message>()) return false;
      back.post([message = std::move(mail.get_mutable_as<Message>(0))](gateway_link& self) mutable {
        self.on(message);
      });
      return true;
    };
    static_cast<void>((attempt(std::type_identity<Messages>{}) || ...));
  }

  static const actors::scope_actor& actor_of(const scope& handle) {
    return scope::impl::of(handle).record->actor;
  }

  template <class T, class Message>
  void ask(Message message, callback<T> done) {
    port_->request<T>(
        client_->workspace, next_number(), std::move(message),
        [back = back_, done = std::move(done)](result<T> answer) {
          back.post([done, answer = std::move(answer)](gateway_link&) { done(answer); });
        });
  }

  actors::server_actor server_of(const std::string& name) const {
    if (!current_) return {};
    const auto found = current_->routes.find(name);
    return found != current_->routes.end() ? found->second.server : actors::server_actor{};
  }

  void on(actors::call_progress& update) { listener_.on_progress(update.ticket, update.report); }
  void on(actors::call_log& log) { listener_.on_log(log.client, log.ticket, log.params); }

  void on(actors::call_question& asked) {
    if (asked.method.empty()) return listener_.on_question_withdrawn(asked.ticket, asked.id);
    listener_.on_question(asked.ticket,
                          {asked.id, std::move(asked.method), std::move(asked.params),
                           [this, asker = asked.asker, id = asked.id](result<json_text> answer) {
                             port_->send(asker, actors::question_answered{id, std::move(answer)});
                           }});
  }

  void on(actors::events_arrived& arrived) {
    listener_.on_events(arrived.events);
    port_->send(client_->events, actors::events_handled{arrived.id});
  }

  void on(actors::snapshot_published& published) {
    current_ = std::move(published.current);
    for (auto& [name, wish] : followed_) {
      if (wish.told == server_of(name)) continue;
      port_->send(std::exchange(wish.told, server_of(name)), actors::follow_uris{});
      port_->send(wish.told, actors::follow_uris{wish.uris});
    }
    serving::server_routes routes;
    for (const auto& [name, to] : current_->routes) routes.emplace(name, to.refusal);
    listener_.on_routes(std::move(routes));
  }

  const std::shared_ptr<runtime> host_;
  const std::shared_ptr<client_actors> client_;
  serving::link_listener& listener_;
  std::shared_ptr<gateway_link*> alive_ = std::make_shared<gateway_link*>(this);
  const way_back back_;
  actors::host_actor address_;
  port* port_ = nullptr;
  std::vector<std::uint64_t> subscriptions_;
  actors::shared<actors::snapshot> current_;
  std::map<std::string, followed_server> followed_;
};

}  // namespace troupe::services

namespace troupe::serving {

std::optional<host_loan> borrow_host(const scope& served,
                                     std::weak_ptr<std::function<void()>> farewell) {
  return services::gateway_link::borrow(*scope::impl::of(served).runtime, std::move(farewell));
}

std::unique_ptr<runtime_link> runtime_link::open(const scope& served, transports::reactor& io,
                                                 link_listener& listener) {
  return std::make_unique<services::gateway_link>(scope::impl::of(served), io, listener);
}

scope_setting setting_of(const scope& served) {
  const auto& [host, record] = scope::impl::of(served);
  if (host->is_guest()) return scope_setting::daemon;
  if (host->cluster() != nullptr) return scope_setting::cluster;
  return host->is_hosts(*record) ? scope_setting::host : scope_setting::client;
}

scope open_client_scope(const scope& served, std::string name,
                        const actors::client_identity& client) {
  const auto& [host, record] = scope::impl::of(served);
  return scope::impl::make(host, host->open_scope(record.get(), std::move(name), {}, client));
}

}  // namespace troupe::serving
