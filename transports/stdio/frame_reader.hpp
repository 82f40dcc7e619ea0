#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include <troupe/settings.hpp>

#include "protocol/wire/line_framer.hpp"
#include "transports/memory_budget.hpp"

namespace troupe::transports {

/// Turns a peer's output into frames, within the memory budget. It also does the flow control:
/// reading should pause while over 1 MiB of frames is unacknowledged.
class frame_reader {
 public:
  struct batch {
    std::vector<protocol::frame> frames;
    std::size_t cost = 0;
  };

  frame_reader(const limits& bounds, std::shared_ptr<memory_budget> budget,
               protocol::line_reader read = protocol::read_frames);

  /// The frames that `bytes` complete. Their cost is taken from the credit.
  batch feed(std::string_view bytes);

  /// Call this at the end of the output. It gives a last message that lacks its line break.
  batch finish();

  void acknowledge(std::size_t cost);

  /// The size of the unfinished line.
  std::size_t buffered() const { return framer_.buffered(); }

  /// Whether more should be read.
  bool has_credit() const;

 private:
  void charge(batch& made);

  protocol::line_framer framer_;
  memory_account account_;
  std::size_t outstanding_ = 0;
};

}  // namespace troupe::transports
