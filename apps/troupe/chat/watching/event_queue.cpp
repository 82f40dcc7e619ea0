#include "apps/troupe/chat/watching/event_queue.hpp"

#include <algorithm>
#include <utility>

namespace troupe::cli {
namespace {

constexpr std::size_t most_waiting_events = 1024;

}  // namespace

chat_event_queue::chat_event_queue(const event_loop& loop, chat source, std::uint64_t after)
    : loop_(loop), source_(std::move(source)), taken_(after) {
  listen();
}

void chat_event_queue::listen() {
  watch_.reset();
  overflowed_ = false;
  end_.reset();
  const auto on_event = [this](const chat_event& event) {
    const std::lock_guard lock{mutex_};
    overflowed_ = overflowed_ || waiting_.size() >= most_waiting_events;
    if (overflowed_) return;
    waiting_.push_back(event);
    loop_.wake();
  };
  const auto on_end = [this](const error& reason) {
    const std::lock_guard lock{mutex_};
    end_ = reason;
    loop_.wake();
  };
  watch_ = source_.watch(on_event, {.after = taken_, .on_end = on_end});
}

std::optional<chat_event> chat_event_queue::take() {
  std::unique_lock lock{mutex_};
  if (waiting_.empty()) return std::nullopt;
  auto event = std::move(waiting_.front());
  waiting_.pop_front();
  taken_ = event.sequence;
  const bool listens_again = overflowed_ && waiting_.empty();
  lock.unlock();
  if (listens_again) listen();
  return event;
}

bool chat_event_queue::has_events() const {
  const std::lock_guard lock{mutex_};
  return !waiting_.empty() || end_;
}

bool chat_event_queue::will_close(const std::string& request_id) const {
  const std::lock_guard lock{mutex_};
  return end_ || std::ranges::any_of(waiting_, [&](const chat_event& event) {
           const auto* closed = std::get_if<request_closed>(&event.message.body);
           return closed != nullptr && closed->id == request_id;
         });
}

std::optional<error> chat_event_queue::end() const {
  const std::lock_guard lock{mutex_};
  return waiting_.empty() ? end_ : std::nullopt;
}

}  // namespace troupe::cli
