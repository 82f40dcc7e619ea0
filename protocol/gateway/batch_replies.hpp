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
class batch_replies {
 public:
  /// An array that reaches `max_bytes` goes out early, and another is begun.
  explicit batch_replies(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Takes the frames of whole lines, before any of them is answered.
  void expect(const std::vector<frame>& frames);

  /// What to send in place of `message`; empty for nothing.
  spliced_text pass(outgoing_message message);

 private:
  struct batch {
    std::size_t missing = 0;
    std::string responses = "[]";
  };

  std::size_t max_bytes_;
  /// By the `id_key` of each request that is open.
  std::map<std::string, std::shared_ptr<batch>> batches_;
};

}  // namespace troupe::protocol
