#include "services/chat/client.hpp"

#include "actors/caf/actor.hpp"
#include "services/host/bridge/port.hpp"

namespace troupe::services {

std::string node_of(const actors::chat_wish& wish) {
  return std::visit(
      [](const auto& what) {
        if constexpr (requires { what.options; }) return what.options.node;
        return std::string{};
      },
      wish.what);
}

std::shared_ptr<chat_client> chat_client::open(caf::actor_system& system,
                                               actors::chat_desk_actor desk,
                                               std::shared_ptr<lane> continuations,
                                               actors::chat_place place, error loss) {
  auto made = std::make_shared<chat_client>();
  made->desk_ = std::move(desk);
  made->continuations_ = std::move(continuations);
  made->place_ = std::move(place);
  made->loss_ = std::move(loss);
  const std::weak_ptr weak = made;
  const actors::logger_release on_return;
  const auto [address, opened] = port::open(system, [weak](caf::type_erased_tuple& mail) {
    const auto self = weak.lock();
    if (!self || !mail.match_elements<actors::chat_reply>()) return;
    auto& reply = mail.get_mutable_as<actors::chat_reply>(0);
    if (const auto done = self->take(reply.ticket)) done(std::move(reply.outcome));
  });
  made->address_ = caf::actor_cast<caf::strong_actor_ptr>(address);
  made->port_ = opened;
  caf::actor_cast<caf::abstract_actor*>(made->desk_)->attach_functor([weak] {
    if (const auto self = weak.lock()) self->fail_all();
  });
  return made;
}

std::uint64_t chat_client::ask(actors::chat_wish wish, handler done) {
  if (wish.from.project.empty()) wish.from.project = place_.project;
  if (!std::holds_alternative<actors::wish::read>(wish.what)) {
    wish.from.environment = place_.environment;
    wish.from.imports = place_.imports;
  }
  const auto ticket = port_->next_ticket();
  std::unique_lock lock{mutex_};
  if (is_closed_) {
    lock.unlock();
    auto refusal = loss_;
    refusal.delivery = delivery::not_sent;
    done(std::move(refusal));
    return ticket;
  }
  open_.emplace(ticket, std::move(done));
  lock.unlock();
  port_->send(desk_, actors::chat_order{ticket, std::move(wish)});
  return ticket;
}

void chat_client::withdraw(std::uint64_t ticket) {
  if (take(ticket))
    port_->send(desk_, actors::chat_order{ticket, {.what = actors::wish::withdraw{}}});
}

chat_client::handler chat_client::take(std::uint64_t ticket) {
  const std::lock_guard lock{mutex_};
  auto found = open_.extract(ticket);
  return found ? std::move(found.mapped()) : nullptr;
}

void chat_client::fail_all() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  const auto unanswered = std::exchange(open_, {});
  lock.unlock();
  for (const auto& [ticket, done] : unanswered) done(loss_);
}

bool chat_client::is_closed() {
  const std::lock_guard lock{mutex_};
  return is_closed_;
}

void chat_client::close() {
  fail_all();
  port_->close();
  port_->quiesce();
}

}  // namespace troupe::services
