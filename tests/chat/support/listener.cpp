#include "tests/chat/support/listener.hpp"

#include <algorithm>

#include "tests/support/process_watch.hpp"

namespace troupe::test {

listener::listener(const chat& watched, std::uint64_t after)
    : watching_(watched.watch(
          [this](const chat_event& event) {
            const std::lock_guard lock{mutex_};
            events_.push_back(event);
            changed_.notify_all();
          },
          {after, [this](const error& cause) {
             const std::lock_guard lock{mutex_};
             end_ = cause;
             changed_.notify_all();
           }})) {}

template <class Condition>
void listener::await(std::unique_lock<std::mutex>& lock, const std::string& what, Condition holds) {
  changed_.wait_for(lock, 2 * patience, [&] { return holds() || end_; });
  if (holds()) return;
  chat_messages heard;
  for (const auto& event : events_) heard.push_back(event.message);
  throw std::runtime_error{"waited in vain for " + what + " after:\n" + outline(heard) +
                           (end_ ? end_->message : "")};
}

chat_event listener::next(const std::string& text) {
  std::unique_lock lock{mutex_};
  await(lock, text, [&] {
    while (taken_ < events_.size() &&
           to_json(events_[taken_].message).text().find(text) == std::string::npos)
      ++taken_;
    return taken_ < events_.size();
  });
  return events_[taken_++];
}

chat_request listener::next_request() {
  return std::get<chat_request>(next("can_use_tool").message.body);
}

chat_messages listener::turn(std::uint64_t number) {
  std::unique_lock lock{mutex_};
  await(lock, "the result of turn " + std::to_string(number), [&] {
    return std::ranges::any_of(events_, [&](const chat_event& event) {
      return event.turn == number && std::holds_alternative<turn_result>(event.message.body);
    });
  });
  chat_messages messages;
  for (const auto& event : events_)
    if (event.turn == number) messages.push_back(event.message);
  // The rules are about what follows the prompt.
  if (const auto rule = broken_rule({messages.begin() + 1, messages.end()}); !rule.empty())
    throw std::runtime_error{rule + " in:\n" + outline(messages)};
  return messages;
}

error listener::end() {
  std::unique_lock lock{mutex_};
  await(lock, "the end", [this] { return end_.has_value(); });
  return *end_;
}

std::vector<chat_event> listener::leave() {
  watching_.reset();
  return events_;
}

turn_result say(const chat& to, const std::string& text) {
  const auto ended = to.wait(to.send({text}).get().value());
  if (!ended.wait_for(2 * patience)) throw std::runtime_error{"no result for " + text};
  return ended.get().value();
}

std::string gist(const chat_messages& messages) {
  auto text = outline(messages);
  return text.substr(0, text.rfind(" stop="));
}

}  // namespace troupe::test
