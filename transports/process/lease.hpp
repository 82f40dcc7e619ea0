#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// A node's right to run the servers that could also run elsewhere. It is counted on the clock that
/// goes on while the machine sleeps. A term that has been seen to end is never resumed.
/// Thread-safe.
class lease {
 public:
  using instant = std::chrono::nanoseconds;

  /// Throws `std::system_error` if there is no descriptor to be had.
  lease();

  static instant now();

  /// The running term; 0 if there is none.
  std::uint64_t term();

  /// Prolongs the running term, or begins the next.
  void extend(instant until);

  /// A timer that is readable from the end of a term. Keepers watch it, so that servers stop even
  /// if this process is frozen, and one system call renews the lease for all of them.
  int descriptor() const { return timer_.get(); }

 private:
  void end_if_over();

  unique_fd timer_;
  std::mutex mutex_;
  instant until_{0};
  std::uint64_t term_ = 0;
  std::uint64_t last_term_ = 0;
};

}  // namespace troupe::transports
