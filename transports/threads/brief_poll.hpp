#pragma once

#include <chrono>
#include <thread>

namespace troupe::transports {

/// Lets a thread look for an answer for a moment before it sleeps, since waking it again can take
/// longer than the answer. That is wasted on a slow answer, and costs a time slice on a busy
/// machine. So a thread whose poll has run over does without for fifty times as long.
class brief_poll {
 public:
  explicit brief_poll(std::chrono::microseconds longest) : longest_(longest) {}

  /// Lets other threads run, and says whether to look again.
  bool yield() const {
    constexpr int rest_factor = 50;
    thread_local clock::time_point rests_until;
    if (began_ < rests_until) return false;
    std::this_thread::yield();
    const auto now = clock::now();
    if (now - began_ <= longest_) return true;
    rests_until = now + rest_factor * (now - began_);
    return false;
  }

 private:
  using clock = std::chrono::steady_clock;

  std::chrono::microseconds longest_;
  clock::time_point began_ = clock::now();
};

}  // namespace troupe::transports
