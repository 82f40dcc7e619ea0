// Implements the public `chat` handle.

#include <mutex>

#include "services/chat/client.hpp"

namespace troupe {
namespace {

namespace chat_op = actors::chat_op;

/// One subscription to a chat's events. It asks for the next batch only after the host's callback
/// has handled the last one.
class chat_watcher : public std::enable_shared_from_this<chat_watcher> {
 public:
  using event_handler = std::function<void(const chat_event&)>;

  chat_watcher(chat::impl watched, event_handler callback, watch_options options)
      : chat_(std::move(watched)),
        strand_(chat_.client->continuations()->make_sibling()),
        after_(options.after),
        handlers_(
            std::make_shared<handlers>(handlers{std::move(callback), std::move(options.on_end)})) {}

  void read_on() {
    const std::lock_guard lock{mutex_};
    if (!handlers_) return;
    withdraw_ = chat_.client->ask(
        {chat_.id, chat_op::read_events{after_}},
        [self = shared_from_this()](actors::chat_outcome batch) {
          self->strand_->post([self, batch = std::move(batch)] { self->deliver(batch); });
        });
  }

  void stop() {
    const std::lock_guard lock{mutex_};
    handlers_ = nullptr;
    if (const auto withdraw = std::exchange(withdraw_, nullptr)) withdraw();
  }

 private:
  struct handlers {
    event_handler on_event;
    std::function<void(const error&)> on_end;
  };

  void deliver(const actors::chat_outcome& batch) {
    if (!batch)
      return call([&](const handlers& host) {
        if (host.on_end) host.on_end(batch.error());
      });
    for (const auto& event : std::get<chat_op::read_events::reply>(*batch)) {
      after_ = event.sequence;
      if (auto message = parse_chat_message(event.message))
        call([&](const handlers& host) {
          host.on_event({event.sequence, event.turn, std::move(*message)});
        });
    }
    read_on();
  }

  void call(const std::function<void(const handlers&)>& action) {
    const std::lock_guard lock{mutex_};
    if (const auto kept = handlers_) services::invoke_callback([&] { action(*kept); });
  }

  const chat::impl chat_;
  const std::shared_ptr<services::strand> strand_;
  std::uint64_t after_;
  /// A host's thread may end the subscription at any time, and must then wait for a running
  /// callback. The mutex is recursive because that callback may end the subscription itself.
  std::recursive_mutex mutex_;
  std::shared_ptr<handlers> handlers_;
  services::task withdraw_;
};

result<turn_result> result_in(const json_text& text) {
  auto message = parse_chat_message(text);
  auto* ended = message ? std::get_if<turn_result>(&message->body) : nullptr;
  if (ended == nullptr) return error{errc::config, "the transcript has no result for this turn"};
  return std::move(*ended);
}

}  // namespace

const std::string& chat::id() const {
  return impl_->id;
}

pending<chat_info> chat::info() const {
  return impl_->client->ask_for<chat_info>(id(), chat_op::describe{});
}

pending<std::uint64_t> chat::send(chat_prompt prompt) const {
  return impl_->client->ask_for<std::uint64_t>(id(), chat_op::send_prompt{std::move(prompt)});
}

pending<turn_result> chat::wait(std::uint64_t turn) const {
  return impl_->client->ask_for<turn_result>(id(), chat_op::await_turn{turn}, result_in);
}

pending<void> chat::cancel() const {
  return impl_->client->ask_for<void>(id(), chat_op::cancel{});
}

pending<void> chat::answer(std::string request_id, chat_answer answer) const {
  return impl_->client->ask_for<void>(id(),
                                      chat_op::answer{std::move(request_id), std::move(answer)});
}

subscription chat::watch(std::function<void(const chat_event&)> callback,
                         watch_options options) const {
  const auto watcher =
      std::make_shared<chat_watcher>(*impl_, std::move(callback), std::move(options));
  watcher->read_on();
  return subscription{std::shared_ptr<void>{watcher.get(), [watcher](void*) { watcher->stop(); }}};
}

pending<chat_info> chat::configure(chat_changes changes) const {
  return impl_->client->ask_for<chat_info>(id(), chat_op::configure{std::move(changes)});
}

pending<chat_checkpoints> chat::checkpoints() const {
  return impl_->client->ask_for<chat_checkpoints>(id(), chat_op::list_checkpoints{});
}

pending<chat_diff> chat::diff(std::uint64_t turn) const {
  return impl_->client->ask_for<chat_diff>(id(), chat_op::diff{turn});
}

pending<restore_plan> chat::restore(restore_options options) const {
  return impl_->client->ask_for<restore_plan>(id(), chat_op::restore{std::move(options)});
}

pending<chat> chat::fork() const {
  return impl::ask_for_chat(impl_->client, id(), chat_op::fork{});
}

}  // namespace troupe
