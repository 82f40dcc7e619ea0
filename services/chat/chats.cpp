// The public `chats`: starts a desk, or finds another process's, and ends it.

#include "services/chat/chats.hpp"

#include <future>

#include "actors/caf/actor.hpp"
#include "services/chat/backend/backend.hpp"
#include "services/chat/cluster_router.hpp"
#include "services/chat/daemon.hpp"
#include "services/chat/http/routes.hpp"
#include "services/chat/sharing.hpp"
#include "services/gateway/runtime/runtime_adapter.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe {
namespace {

error chats_ended() {
  return {errc::cancelled, "cancelled: Troupe is shutting down", delivery::may_have_run};
}

/// Sends everything to one desk.
class single_manager_client final : public services::chat_client {
 public:
  explicit single_manager_client(std::shared_ptr<services::manager_connection> connection)
      : client_(std::move(connection)),
        continuations_(client_ ? client_->continuations()
                               : std::make_shared<services::strand>(
                                     std::make_shared<services::callback_runner>(nullptr))) {}

  services::task ask(actors::chat_command command, handler done) override {
    if (!client_) return done(chats_ended()), [] {};
    if (!services::node_of(command).empty())
      return done(error{errc::usage, "this host is not in a cluster, so it has no nodes"}), [] {};
    return [connection = client_, ticket = client_->ask(std::move(command), std::move(done))] {
      connection->withdraw(ticket);
    };
  }

  const std::shared_ptr<services::strand>& continuations() const override { return continuations_; }

  void close() override {
    if (client_) client_->close();
  }

 private:
  const std::shared_ptr<services::manager_connection> client_;
  const std::shared_ptr<services::strand> continuations_;
};

using client_maker = std::function<std::shared_ptr<services::manager_connection>(
    chats::impl&, const std::shared_ptr<services::runtime>&, const serving::host_executors&)>;

std::shared_ptr<chats::impl> open_chats(const host& owner, const client_maker& make_client) {
  auto made = std::make_shared<chats::impl>();
  made->on_host_shutdown = std::make_shared<services::task>([weak = std::weak_ptr{made}] {
    if (const auto self = weak.lock()) self->close();
  });
  const auto main = owner.main_scope();
  const auto& runtime = scope::impl::of(main).runtime;
  if (const auto loan = serving::attach_to_host(main, made->on_host_shutdown))
    made->connection = make_client(*made, runtime, *loan);
  if (made->connection && runtime->cluster() != nullptr)
    made->client = std::make_shared<services::cluster_chat_router>(runtime, made->connection);
  else
    made->client = std::make_shared<single_manager_client>(made->connection);
  return made;
}

std::shared_ptr<chats::impl> start_manager(const host& owner, chats_options options,
                                           bool any_project) {
  return open_chats(owner, [&](chats::impl& made, const std::shared_ptr<services::runtime>& runtime,
                               const serving::host_executors& loan) {
    made.backend =
        std::make_shared<services::chat_backend>(runtime, loan.io, std::move(options), any_project);
    return services::manager_connection::open(
        runtime->system(), actors::spawn_chat_manager(runtime->system(), made.backend),
        loan.continuations, {}, chats_ended());
  });
}

}  // namespace

void chats::impl::close() {
  std::call_once(closed_, [this] {
    if (backend) {
      const auto gone = std::make_shared<std::promise<void>>();
      const auto awaited = gone->get_future();
      caf::actor_cast<caf::abstract_actor*>(connection->manager())->attach_functor([gone] {
        gone->set_value();
      });
      actors::send_anonymously(connection->manager(), actors::close_chat{chats_ended()});
      awaited.wait();
      std::exchange(backend, nullptr)->finish();
    }
    client->close();
  });
}

chats::chats(const host& owner, chats_options options)
    : impl_(start_manager(owner, std::move(options), false)) {}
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
  return impl_->client->ask_for<chat, chat_info>({{}, actors::chat_op::start{std::move(options)}},
                                                 [client = impl_->client](const chat_info& made) {
                                                   return chat::impl::make(client, made.id);
                                                 });
}

pending<chat> chats::open(std::string id) const {
  return impl_->client->ask_for<chat, chat_info>({std::move(id), actors::chat_op::describe{}},
                                                 [client = impl_->client](const chat_info& found) {
                                                   return chat::impl::make(client, found.id);
                                                 });
}

pending<std::vector<chat_info>> chats::list() const {
  return impl_->client->ask_for<std::vector<chat_info>>({{}, actors::chat_op::list{}});
}

pending<void> chats::remove(std::string id) const {
  return impl_->client->ask_for<void>({std::move(id), actors::chat_op::remove{}});
}

pending<std::vector<model_info>> chats::models(chat_options options) const {
  return impl_->client->ask_for<std::vector<model_info>>(
      {{}, actors::chat_op::models{std::move(options)}});
}

pending<login_command> chats::login(chat_options options) const {
  return impl_->client->ask_for<login_command>({{}, actors::chat_op::login{std::move(options)}});
}

pending<void> chats::drain() const {
  const auto op = std::make_shared<services::operation<void>>(impl_->client->continuations());
  const auto connection = impl_->connection;
  // Completes the operation when the last order has let go of it.
  const std::shared_ptr<void> unfinished{nullptr, [op](void*) { op->complete({}); }};
  if (connection)
    connection->ask({{}, actors::chat_op::drain{}}, [connection,
                                                     unfinished](actors::chat_outcome open) {
      if (open)
        for (const auto& each : std::get<std::vector<chat_info>>(*open))
          connection->ask({each.id, actors::chat_op::await_idle{}}, [unfinished](const auto&) {});
    });
  return pending<void>{op};
}

void chats::offer_on(gateway& served) const {
  gateway_access::add(served, [client = impl_->client](transports::reactor& io) {
    return services::make_chat_routes(io, client, false);
  });
}

chats services::chats_of_any_project(const host& owner, chats_options options) {
  return chats::impl::make(start_manager(owner, std::move(options), true));
}

caf::strong_actor_ptr services::chat_manager_of(const chats& running) {
  return caf::actor_cast<caf::strong_actor_ptr>(chats::impl::of(running).connection->manager());
}

chats services::chats_at(const caf::strong_actor_ptr& manager, const host& user,
                         const load_options& from) {
  return chats::impl::make(open_chats(user, [&](chats::impl&, const std::shared_ptr<runtime>& inner,
                                                const serving::host_executors& loan) {
    return manager_connection::open(
        inner->system(), caf::actor_cast<actors::chat_manager_actor>(manager), loan.continuations,
        {from.project_dir, from.environment.value(), from.imports},
        {errc::connection_lost, "the daemon has stopped", delivery::may_have_run});
  }));
}

}  // namespace troupe
