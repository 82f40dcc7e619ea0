#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "protocol/serving/outgoing_message.hpp"
#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// Puts the responses to a line's batch of requests back into one array.
class batch_response_collector {
 public:
  /// An array that reaches `max_bytes` goes out early, and another is begun.
  explicit batch_response_collector(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Notes which of these frames came in a batch. Call it before any of them is answered.
  void expect(const std::vector<frame>& frames);

  /// Returns the text to send in place of `message`. That is empty while its batch is incomplete.
  spliced_text pass(outgoing_message&& message);

 private:
  /// The responses so far, and how many are still to come.
  struct open_batch {
    std::size_t missing = 0;
    std::string responses = "[]";
  };

  std::size_t max_bytes_;
  /// By the `id_key` of each request that is open.
  std::map<std::string, std::shared_ptr<open_batch>> batches_;
};

}  // namespace troupe::protocol
