#pragma once

#include <algorithm>
#include <cstddef>

namespace troupe::transports {

/// Decides how much to read from a peer in one turn of the reactor. A turn's cost grows with its
/// messages rather than its bytes, and every other peer waits meanwhile, so a flood of small
/// messages is read in small pieces.
class read_throttle {
 public:
  explicit read_throttle(std::size_t full_size, std::size_t messages_per_turn = 64)
      : full_size_(full_size), messages_per_turn_(messages_per_turn), size_(full_size) {}

  std::size_t size() const { return size_; }
  bool is_slowed() const { return size_ < full_size_; }

  /// Call this after each read, with its size and the number of messages that it completed.
  void note(std::size_t bytes, std::size_t messages) {
    constexpr std::size_t least_size = 512;
    if (messages > messages_per_turn_)
      size_ = std::max(bytes * messages_per_turn_ / messages, least_size);
    else if (messages < messages_per_turn_ / 2)
      size_ = std::min(2 * size_, full_size_);
  }

 private:
  std::size_t full_size_;
  std::size_t messages_per_turn_;
  std::size_t size_;
};

}  // namespace troupe::transports
