#pragma once

#include <algorithm>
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
    for (const auto& frame : frames) session.receive(protocol::incoming_message{frame});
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

  /// The calls are numbered from 1, in the order in which they started.
  protocol::incoming_request_record& call(std::size_t number) { return *calls_.at(number - 1); }

  protocol::server_session session;
  error last_failure;

 private:
  void collect() {
    const auto out = session.take();
    for (const auto& message : out.messages) message.text.append_to(messages_);
    for (const auto& event : out.events)
      events_ += std::visit([this](const auto& known) { return describe(known); }, event) + ';';
  }

  std::string describe(const protocol::call_started& event) {
    calls_.push_back(event.call);
    return "start " + std::to_string(calls_.size()) + ' ' + std::string{event.call->method};
  }
  std::string describe(const protocol::call_cancelled& event) const {
    return "cancel " + std::to_string(std::ranges::find(calls_, event.call) - calls_.begin() + 1);
  }
  std::string describe(const protocol::question_settled& event) {
    if (!event.answer) last_failure = event.answer.error();
    return "settle " + std::to_string(event.question) + ' ' +
           std::string{event.answer ? event.answer->text() : to_string(last_failure.code)};
  }

  std::string messages_, events_;
  std::vector<protocol::incoming_call_ptr> calls_;
};

}  // namespace troupe::test
