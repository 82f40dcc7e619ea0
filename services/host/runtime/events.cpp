// Hands the actors' events and questions to the host's callbacks.

#include "services/host/async/auth_challenges.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

struct runtime::listener {
  std::shared_ptr<strand> callbacks;
  /// Held while the callback runs, which may end its own subscription.
  std::recursive_mutex mutex;
  std::shared_ptr<std::function<void(const actors::event&)>> callback;
};

subscription runtime::subscribe(std::uint8_t topic,
                                std::function<void(const actors::event&)> callback) {
  const auto id = endpoint_->next_ticket();
  const auto added = std::make_shared<listener>();
  added->callbacks = std::make_shared<strand>(runner_);
  added->callback = std::make_shared<decltype(callback)>(std::move(callback));
  std::unique_lock lock{mutex_};
  listeners_.emplace(id, added);
  const auto level = options_.log_level;
  lock.unlock();
  endpoint_->send(events_, actors::subscribe{id, topic, address_, level});
  return subscription{
      std::shared_ptr<void>{added.get(), [weak = weak_from_this(), added, id](void*) {
                              if (const auto self = weak.lock()) {
                                self->endpoint_->send(self->events_, actors::unsubscribe{id});
                                const std::lock_guard forgetting{self->mutex_};
                                self->listeners_.erase(id);
                              }
                              const std::lock_guard ending{added->mutex};
                              added->callback = nullptr;
                            }}};
}

void runtime::on(actors::events_arrived& arrived) {
  std::unique_lock lock{mutex_};
  const auto found = listeners_.find(arrived.id);
  const auto target = found != listeners_.end() ? found->second.lock() : nullptr;
  lock.unlock();
  if (!target) return;
  target->callbacks->post([self = shared_from_this(), target, batch = std::move(arrived)] {
    for (const auto& happened : batch.events) {
      const std::lock_guard running{target->mutex};
      if (const auto callback = target->callback) invoke_callback([&] { (*callback)(happened); });
    }
    self->endpoint_->send(self->events_, actors::events_handled{batch.id});
  });
}

void runtime::on(actors::question_asked& asked) {
  auto respond = questions_->open(
      {asked.slot, asked.id},
      [self = shared_from_this(), asker = asked.asker, id = asked.id](result<json_text> answer) {
        if (answer && !protocol::json_view{*answer}.is_object())
          answer = error{errc::usage, "the host's answer is not a JSON object"};
        self->endpoint_->send(asker, actors::question_answered{id, std::move(answer)});
      });
  std::unique_lock lock{mutex_};
  auto handler = asked.method == "elicitation/create" ? options_.on_elicit : options_.on_sample;
  if (asked.method == protocol::auth_challenge_method)
    handler =
        options_.on_auth_challenge ? as_question_handler(options_.on_auth_challenge) : nullptr;
  lock.unlock();
  // A shared server is told of every capability.
  if (!handler) return respond(error{errc::denied, "this client takes no such request"});
  runner_->post([handler = std::move(handler), content = std::move(asked.content),
                 respond = std::move(respond)] {
    if (!respond.withdrawn()) handler(content, respond);
  });
}

void runtime::on(actors::question_withdrawn& withdrawn) {
  questions_->withdraw({withdrawn.slot, withdrawn.id},
                       {withdrawn.slot, withdrawn.id != 0 ? withdrawn.id : UINT64_MAX});
}

}  // namespace troupe::services
