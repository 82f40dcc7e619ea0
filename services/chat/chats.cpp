// Implements the public `chats`, on a chat manager of its own or on the daemon's.

#include <future>
#include <mutex>

#include "actors/caf/actor.hpp"
#include "services/chat/actor_client.hpp"
#include "services/chat/backend/backend.hpp"
#include "services/chat/cluster_router.hpp"
#include "services/chat/daemon.hpp"
#include "services/chat/http/routes.hpp"
#include "services/chat/sharing.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe {

/// What a public `chats` object holds.
class chats::impl : public std::enable_shared_from_this<impl> {
 public:
  static chats make(std::shared_ptr<impl> state) { return chats{std::move(state)}; }
  static const impl& of(const chats& handle) { return *handle.impl_; }

  /// Starts a chat manager in this process, and in a cluster a router in front of it.
  static std::shared_ptr<impl> start(const host& owner, chats_options options, bool any_project) {
    auto made = std::make_shared<impl>();
    const auto runtime = scope::impl::of(owner.main_scope()).runtime;
    const bool is_in_cluster = runtime->cluster() != nullptr;
    auto* const io =
        made->attach(*runtime, {.loss = actors::chats_ended(), .is_in_cluster = is_in_cluster});
    if (io == nullptr) return made;
    made->backend_ =
        std::make_shared<services::chat_backend>(runtime, *io, std::move(options), any_project);
    made->backend = made->backend_;
    made->manager = actors::spawn_chat_manager(runtime->system(), made->backend_);
    if (is_in_cluster) made->router_ = services::spawn_chat_router(*runtime, made->manager);
    made->client->connect(runtime->system(), is_in_cluster
                                                 ? actors::chat_service_actor{made->router_}
                                                 : actors::chat_service_actor{made->manager});
    return made;
  }

  /// Uses the daemon's manager, which this object does not close.
  static std::shared_ptr<impl> join(const host& user, actors::chat_service_actor daemon,
                                    actors::chat_origin origin) {
    auto made = std::make_shared<impl>();
    const auto runtime = scope::impl::of(user.main_scope()).runtime;
    const error loss{errc::connection_lost, "the daemon has stopped", delivery::may_have_run};
    if (made->attach(*runtime, {.loss = loss, .origin = std::move(origin)}) != nullptr)
      made->client->connect(runtime->system(), std::move(daemon));
    return made;
  }

  /// The destructors of `chats` and of the host both call this, perhaps on two of the host's
  /// threads. Both wait until it is done.
  void close() {
    std::call_once(closed_, [this] {
      client->stop_sending();
      // The router ends second, so that it passes on the manager's last replies.
      close_and_wait(manager);
      close_and_wait(router_);
      if (backend_) std::exchange(backend_, nullptr)->finish();
      client->close();
    });
  }

  std::shared_ptr<services::actor_chat_client> client;
  /// Null unless the manager runs in this process.
  actors::chat_manager_actor manager;
  /// Unlike `backend_`, this is never changed, so any thread may read it.
  std::weak_ptr<services::chat_backend> backend;

 private:
  /// Makes the client, and has the host close this object. Returns null if the host has ended.
  transports::reactor* attach(services::runtime& owner,
                              services::actor_chat_client::options options) {
    options.continuations = owner.continuations();
    client = std::make_shared<services::actor_chat_client>(std::move(options));
    on_host_shutdown_ = std::make_shared<services::task>([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->close();
    });
    return owner.add_shutdown_hook(on_host_shutdown_);
  }

  template <class Actor>
  static void close_and_wait(const Actor& actor) {
    if (!actor) return;
    const auto gone = std::make_shared<std::promise<void>>();
    const auto awaited = gone->get_future();
    actors::when_terminated(actor, [gone] { gone->set_value(); });
    actors::send_anonymously(actor, actors::close_chat{actors::chats_ended()});
    awaited.wait();
  }

  std::shared_ptr<services::chat_backend> backend_;
  services::chat_router_actor router_;
  std::shared_ptr<services::task> on_host_shutdown_;
  std::once_flag closed_;
};

chats::chats(const host& owner, chats_options options)
    : impl_(impl::start(owner, std::move(options), false)) {}
chats::chats(std::shared_ptr<impl> state) : impl_(std::move(state)) {}
chats::chats(chats&&) noexcept = default;

chats::~chats() {
  if (impl_) impl_->close();
}

chats& chats::operator=(chats&& other) noexcept {
  chats replaced{std::move(other)};
  std::swap(impl_, replaced.impl_);
  return *this;
}

pending<chat> chats::start(chat_options options) const {
  return chat::impl::ask_for_chat(impl_->client, {}, actors::chat_op::start{std::move(options)});
}

pending<chat> chats::open(std::string id) const {
  return chat::impl::ask_for_chat(impl_->client, std::move(id), actors::chat_op::describe{});
}

pending<std::vector<chat_info>> chats::list() const {
  return impl_->client->ask_for<std::vector<chat_info>>({}, actors::chat_op::list{});
}

pending<std::vector<chat_info>> chats::search(std::string words) const {
  return impl_->client->ask_for<std::vector<chat_info>>({},
                                                        actors::chat_op::list{std::move(words)});
}

pending<void> chats::remove(std::string id) const {
  return impl_->client->ask_for<void>(std::move(id), actors::chat_op::remove{});
}

pending<std::vector<model_info>> chats::models(chat_options options) const {
  return impl_->client->ask_for<std::vector<model_info>>(
      {}, actors::chat_op::models{std::move(options)});
}

pending<login_command> chats::login(chat_options options) const {
  return impl_->client->ask_for<login_command>({}, actors::chat_op::login{std::move(options)});
}

pending<std::vector<permission_rule>> chats::rules() const {
  return impl_->client->ask_for<std::vector<permission_rule>>({}, actors::chat_op::list_rules{});
}

pending<void> chats::forget_rule(std::uint64_t number) const {
  return impl_->client->ask_for<void>({}, actors::chat_op::forget_rule{number});
}

pending<void> chats::drain() const {
  const auto op = std::make_shared<services::operation<void>>(impl_->client->continuations());
  // A failure means that the manager has ended, and then no turn runs either.
  impl_->client->ask({{}, actors::chat_op::drain{}},
                     [op](const actors::chat_outcome& /*outcome*/) { op->complete({}); });
  return pending<void>{op};
}

void chats::offer_on(gateway& served) const {
  gateway_access::add(served, [client = impl_->client](transports::reactor& io) {
    return services::make_chat_routes(io, client, false);
  });
}

chats services::chats_of_any_project(const host& owner, chats_options options) {
  return chats::impl::make(chats::impl::start(owner, std::move(options), true));
}

std::shared_ptr<services::chat_client> services::client_of(const chats& running) {
  return chats::impl::of(running).client;
}

void services::offer_server(const chats& running, const std::string& project, server_config entry) {
  if (const auto backend = chats::impl::of(running).backend.lock())
    backend->offer_server(project, std::move(entry));
}

caf::strong_actor_ptr services::chat_manager_of(const chats& running) {
  return caf::actor_cast<caf::strong_actor_ptr>(chats::impl::of(running).manager);
}

chats services::chats_at(const caf::strong_actor_ptr& manager, const host& user,
                         const load_options& from) {
  return chats::impl::make(
      chats::impl::join(user, caf::actor_cast<actors::chat_service_actor>(manager),
                        {from.project_dir, from.environment.value(), from.imports}));
}

}  // namespace troupe
