#include "services/chat/client.hpp"

#include "actors/caf/actor_endpoint.hpp"

namespace troupe::services {

std::string node_of(const actors::chat_command& command) {
  return std::visit(
      [](const auto& what) {
        if constexpr (requires { what.options; }) return what.options.node;
        return std::string{};
      },
      command.what);
}

std::shared_ptr<manager_connection> manager_connection::open(caf::actor_system& system,
                                                             actors::chat_manager_actor manager,
                                                             std::shared_ptr<strand> continuations,
                                                             actors::chat_origin origin,
                                                             error loss) {
  auto made = std::make_shared<manager_connection>();
  made->manager_ = std::move(manager);
  made->continuations_ = std::move(continuations);
  made->origin_ = std::move(origin);
  made->loss_ = std::move(loss);
  const std::weak_ptr weak = made;
  made->endpoint_ = actors::actor_endpoint::open<actors::chat_reply>(system, [weak](auto& reply) {
    if (const auto self = weak.lock())
      if (const auto done = self->take(reply.ticket)) done(std::move(reply.outcome));
  });
  actors::when_terminated(made->manager_, [weak] {
    if (const auto self = weak.lock()) self->fail_all();
  });
  return made;
}

std::uint64_t manager_connection::ask(actors::chat_command command, handler done) {
  if (command.from.project.empty()) command.from.project = origin_.project;
  if (!std::holds_alternative<actors::chat_op::read_events>(command.what)) {
    command.from.environment = origin_.environment;
    command.from.imports = origin_.imports;
  }
  const auto ticket = endpoint_->next_ticket();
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
  endpoint_->send(manager_, actors::chat_order{ticket, std::move(command)});
  return ticket;
}

void manager_connection::withdraw(std::uint64_t ticket) {
  if (take(ticket))
    endpoint_->send(manager_, actors::chat_order{ticket, {.what = actors::chat_op::withdraw{}}});
}

manager_connection::handler manager_connection::take(std::uint64_t ticket) {
  const std::lock_guard lock{mutex_};
  auto found = open_.extract(ticket);
  return found ? std::move(found.mapped()) : nullptr;
}

void manager_connection::fail_all() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  const auto unanswered = std::exchange(open_, {});
  lock.unlock();
  for (const auto& [ticket, done] : unanswered) done(loss_);
}

bool manager_connection::is_closed() {
  const std::lock_guard lock{mutex_};
  return is_closed_;
}

void manager_connection::close() {
  fail_all();
  endpoint_->close();
  endpoint_->wait_for_senders();
}

}  // namespace troupe::services
