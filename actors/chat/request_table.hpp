#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/chat/interfaces.hpp"

namespace troupe::actors {

/// The chat requests that one actor has yet to answer. A client may withdraw a request at any time,
/// so `answer` and `defer` ignore a key that is no longer here.
struct chat_request_table {
  struct entry {
    promise<chat_value> reply;
    /// Is dropped when the request is answered or withdrawn.
    std::shared_ptr<void> resource;
    std::function<void()> retry;
  };

  std::map<request_key, entry> open;

  void answer(const request_key& key, chat_outcome outcome = {}) {
    if (const auto found = open.extract(key)) found.mapped().reply.deliver(std::move(outcome));
  }

  void answer_all(const error& cause) {
    for (auto& [key, request] : std::exchange(open, {})) request.reply.deliver(cause);
  }

  void withdraw(const requests_withdrawn& range) {
    for (auto at = open.lower_bound(range.first); at != open.upper_bound(range.last);
         at = open.erase(at))
      at->second.reply.deliver(error{errc::cancelled, "cancelled", delivery::may_have_run});
  }

  /// Leaves a request open until the next `retry_deferred`, which calls `retry`.
  void defer(const request_key& key, std::function<void()> retry) {
    if (const auto found = open.find(key); found != open.end())
      found->second.retry = std::move(retry);
  }

  /// Each client's requests are retried in the order in which it sent them.
  void retry_deferred() {
    std::vector<std::function<void()>> due;
    for (auto& [key, request] : open)
      if (request.retry) due.push_back(std::exchange(request.retry, nullptr));
    for (const auto& retry : due) retry();
  }
};

}  // namespace troupe::actors
