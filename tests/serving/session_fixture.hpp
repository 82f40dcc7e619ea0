#pragma once

#include <utility>

#include "protocol/serving/server_session.hpp"
#include "protocol/wire/read_frames.hpp"
#include "tests/support/messages.hpp"

namespace troupe::test {

/// A session whose secrets are `secret1`, `secret2` and so on, and a record of what it did.
class session_fixture {
 public:
  explicit session_fixture(const limits& bounds = {})
      : session({"demo", "1.2", "Be kind",
                 [count = 0]() mutable { return "secret" + std::to_string(++count); }, bounds, 2}) {
  }

  /// Gives `said()`.
  std::string send(const std::string& line) {
    std::vector<protocol::frame> frames;
    protocol::read_frames(line, limits{}.nesting_depth, frames);
    for (const auto& frame : frames) session.receive(frame);
    return said();
  }

  /// The messages since the last time, run together.
  std::string said() {
    collect();
    return std::exchange(messages_, {});
  }

  /// The events since the last time, such as `start 1 tools/call;settle 1 denied;cancel 1;`.
  std::string happened() {
    collect();
    return std::exchange(events_, {});
  }

  protocol::server_session session;
  error last_failure;

 private:
  void collect() {
    const auto out = session.take();
    for (const auto& message : out.messages) message.text.append_to(messages_);
    for (const auto& event : out.events)
      events_ += std::visit([this](const auto& known) { return describe(known); }, event) + ';';
  }

  static std::string describe(const protocol::call_started& event) {
    return "start " + std::to_string(event.call) + ' ' + std::string{event.method};
  }
  static std::string describe(const protocol::call_cancelled& event) {
    return "cancel " + std::to_string(event.call);
  }
  std::string describe(const protocol::question_settled& event) {
    if (!event.answer) last_failure = event.answer.error();
    return "settle " + std::to_string(event.question) + ' ' +
           std::string{event.answer ? event.answer->text() : to_string(last_failure.code)};
  }

  std::string messages_, events_;
};

}  // namespace troupe::test
