#pragma once

#include <condition_variable>
#include <mutex>

#include "tests/support/process_watch.hpp"

namespace troupe::test {

/// Counts things that happen on other threads.
class counter {
 public:
  void add() {
    const std::lock_guard lock{mutex_};
    ++count_;
    changed_.notify_all();
  }

  int count() {
    const std::lock_guard lock{mutex_};
    return count_;
  }

  bool reaches(int wanted) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, patience, [&] { return count_ >= wanted; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
};

}  // namespace troupe::test
