#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "tests/chat_protocol/outline.hpp"

namespace troupe::test {

/// A subscriber that keeps what it hears. Every wait throws after `patience`.
class listener {
 public:
  explicit listener(const chat& watched, std::uint64_t after = 0);

  /// The next event, after the last one that this returned, whose JSON has `text`.
  chat_event next(const std::string& text);
  chat_request next_request();

  /// Waits for the turn's result, and gives its messages. Throws if they are not well formed.
  chat_messages turn(std::uint64_t number);
  error end();

  /// Stops listening.
  std::vector<chat_event> leave();

 private:
  template <class Condition>
  void await(std::unique_lock<std::mutex>& lock, const std::string& what, Condition holds);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<chat_event> events_;
  std::size_t taken_ = 0;
  std::optional<error> end_;
  subscription watching_;
};

/// Sends a prompt, and waits for its result.
turn_result say(const chat& to, const std::string& text);

/// `outline`, with a result cut down to its subtype, code and first text.
std::string gist(const chat_messages& messages);

/// The error's code and message; `fine` if there is none.
template <class T>
std::string refusal_of(const pending<T>& operation) {
  const auto outcome = operation.get();
  if (outcome) return "fine";
  return std::string{to_string(outcome.error().code)} + ": " + outcome.error().message;
}

}  // namespace troupe::test
