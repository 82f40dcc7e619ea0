// The public `chats`: starts a desk, or finds another process's, and ends it.

#include "services/chat/chats.hpp"

#include <future>

#include "actors/caf/actor.hpp"
#include "services/chat/cluster_desks.hpp"
#include "services/chat/daemon.hpp"
#include "services/chat/engines/workshop.hpp"
#include "services/chat/http/routes.hpp"
#include "services/chat/sharing.hpp"
#include "services/gateway/link/runtime_link.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe {
namespace {

error chats_ended() {
  return {errc::cancelled, "cancelled: Troupe is shutting down", delivery::may_have_run};
}

/// Sends everything to one desk.
class single_desk final : public services::chat_switch {
 public:
  explicit single_desk(std::shared_ptr<services::chat_client> client)
      : client_(std::move(client)),
        continuations_(client_ ? client_->continuations()
                               : std::make_shared<services::lane>(
                                     std::make_shared<services::callback_runner>(nullptr))) {}

  services::task ask(actors::chat_wish wish, handler done) override {
    if (!client_) return done(chats_ended()), [] {};
    if (!services::node_of(wish).empty())
      return done(error{errc::usage, "this host is not in a cluster, so it has no nodes"}), [] {};
    return [client = client_, ticket = client_->ask(std::move(wish), std::move(done))] {
      client->withdraw(ticket);
    };
  }

  const std::shared_ptr<services::lane>& continuations() const override { return continuations_; }

  void close() override {
    if (client_) client_->close();
  }

 private:
  const std::shared_ptr<services::chat_client> client_;
  const std::shared_ptr<services::lane> continuations_;
};

using client_maker = std::function<std::shared_ptr<services::chat_client>(
    chats::impl&, const std::shared_ptr<services::runtime>&, const serving::host_loan&)>;

std::shared_ptr<chats::impl> open_chats(const host& owner, const client_maker& make_client) {
  auto made = std::make_shared<chats::impl>();
  made->farewell = std::make_shared<services::task>([weak = std::weak_ptr{made}] {
    if (const auto self = weak.lock()) self->close();
  });
  const auto main = owner.main_scope();
  const auto& runtime = scope::impl::of(main).runtime;
  if (const auto loan = serving::borrow_host(main, made->farewell))
    made->client = make_client(*made, runtime, *loan);
  if (made->client && runtime->cluster() != nullptr)
    made->line = std::make_shared<services::cluster_desks>(runtime, made->client);
  else
    made->line = std::make_shared<single_desk>(made->client);
  return made;
}

std::shared_ptr<chats::impl> open_desk(const host& owner, chats_options options, bool any_project) {
  return open_chats(owner, [&](chats::impl& made, const std::shared_ptr<services::runtime>& runtime,
                               const serving::host_loan& loan) {
    made.workshop =
        std::make_shared<services::chat_workshop>(runtime, loan.io, std::move(options), any_project);
    return services::chat_client::open(runtime->system(),
                                  actors::spawn_chat_desk(runtime->system(), made.workshop),
                                  loan.continuations, {}, chats_ended());
  });
}

}  // namespace

void chats::impl::close() {
  std::call_once(closed_, [this] {
    if (workshop) {
      const auto gone = std::make_shared<std::promise<void>>();
      const auto awaited = gone->get_future();
      caf::actor_cast<caf::abstract_actor*>(client->desk())->attach_functor([gone] {
        gone->set_value();
      });
      actors::post(client->desk(), actors::close_chat{chats_ended()});
      awaited.wait();
      std::exchange(workshop, nullptr)->finish();
    }
    line->close();
  });
}

chats::chats(const host& owner, chats_options options)
    : impl_(open_desk(owner, std::move(options), false)) {}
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
  return impl_->line->ask_for<chat, chat_info>(
      {{}, actors::wish::start{std::move(options)}},
      [line = impl_->line](const chat_info& made) { return chat::impl::make(line, made.id); });
}

pending<chat> chats::open(std::string id) const {
  return impl_->line->ask_for<chat, chat_info>(
      {std::move(id), actors::wish::describe{}},
      [line = impl_->line](const chat_info& found) { return chat::impl::make(line, found.id); });
}

pending<std::vector<chat_info>> chats::list() const {
  return impl_->line->ask_for<std::vector<chat_info>>({{}, actors::wish::list{}});
}

pending<void> chats::remove(std::string id) const {
  return impl_->line->ask_for<void>({std::move(id), actors::wish::remove{}});
}

pending<std::vector<model_info>> chats::models(chat_options options) const {
  return impl_->line->ask_for<std::vector<model_info>>(
      {{}, actors::wish::models{std::move(options)}});
}

pending<login_command> chats::login(chat_options options) const {
  return impl_->line->ask_for<login_command>({{}, actors::wish::login{std::move(options)}});
}

pending<void> chats::drain() const {
  const auto op = std::make_shared<services::operation<void>>(impl_->line->continuations());
  const auto client = impl_->client;
  // Completes the operation when the last order has let go of it.
  const std::shared_ptr<void> unfinished{nullptr, [op](void*) { op->complete({}); }};
  if (client)
    client->ask({{}, actors::wish::drain{}}, [client, unfinished](actors::chat_outcome open) {
      if (open)
        for (const auto& each : std::get<std::vector<chat_info>>(*open))
          client->ask({each.id, actors::wish::settle{}}, [unfinished](const auto&) {});
    });
  return pending<void>{op};
}

void chats::offer_on(gateway& served) const {
  gateway_access::add(served, [line = impl_->line](transports::reactor& io) {
    return services::make_chat_routes(io, line, false);
  });
}

chats services::chats_of_any_project(const host& owner, chats_options options) {
  return chats::impl::make(open_desk(owner, std::move(options), true));
}

caf::strong_actor_ptr services::desk_of(const chats& running) {
  return caf::actor_cast<caf::strong_actor_ptr>(chats::impl::of(running).client->desk());
}

chats services::chats_at(const caf::strong_actor_ptr& desk, const host& user, const load_options& from) {
  return chats::impl::make(open_chats(user, [&](chats::impl&, const std::shared_ptr<runtime>& inner,
                                                const serving::host_loan& loan) {
    return chat_client::open(
        inner->system(), caf::actor_cast<actors::chat_desk_actor>(desk), loan.continuations,
        {from.project_dir, from.environment.value(), from.imports},
        {errc::connection_lost, "the daemon has stopped", delivery::may_have_run});
  }));
}

}  // namespace troupe
