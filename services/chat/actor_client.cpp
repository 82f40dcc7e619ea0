#include "services/chat/actor_client.hpp"

namespace troupe::services {

void actor_chat_client::connect(caf::actor_system& system, actors::chat_service_actor service) {
  service_ = std::move(service);
  endpoint_ = actors::mailboxless_endpoint::open<>(system, [](const auto& /*message*/) {});
  has_ended_ = false;
  actors::when_terminated(service_, [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->stop_sending();
  });
}

void actor_chat_client::close() {
  stop_sending();
  if (!endpoint_) return;
  endpoint_->close();
  endpoint_->wait_for_senders();
}

task actor_chat_client::ask(actors::chat_command command, handler done) {
  if (!options_.is_in_cluster && !command.node().empty())
    return done(error{errc::usage, "this host is not in a cluster, so it has no nodes"}), [] {};
  if (has_ended_) return done(error{options_.loss.code, options_.loss.message}), [] {};
  if (command.from.project.empty()) command.from.project = options_.origin.project;
  if (command.from.environment.empty() &&
      !std::holds_alternative<actors::chat_op::read_events>(command.what)) {
    command.from.environment = options_.origin.environment;
    command.from.imports = options_.origin.imports;
  }
  command.id = endpoint_->next_ticket();
  const actors::withdraw_command withdrawal{command.chat, command.id};
  const auto self = shared_from_this();
  endpoint_->request<actors::chat_value>(
      service_, withdrawal.id, std::move(command),
      [self, done = std::move(done)](actors::chat_outcome outcome) {
        // A request can bounce before the news that its receiver has ended arrives.
        const bool is_lost =
            !outcome && (self->has_ended_ ? outcome.error().code == errc::cancelled
                                          : outcome.error() == actors::reply_handler::no_reply());
        done(is_lost ? self->options_.loss : std::move(outcome));
      });
  return [self, withdrawal] {
    if (self->endpoint_->handler_of(withdrawal.id))
      self->endpoint_->send(self->service_, withdrawal);
  };
}

}  // namespace troupe::services
