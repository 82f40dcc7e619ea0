#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

#include "protocol/launch.hpp"
#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// A keeper that has just been started, and our non-blocking ends of its descriptors.
struct spawned_keeper {
  pid_t pid = 0;
  unique_fd input;
  unique_fd output;
  unique_fd errors;
  unique_fd control;
};

/// What becomes of processes that have left the group of a program that then ends by itself. If
/// the program has to be stopped, so are they.
enum class daemons { stop, spare };

/// Starts the program at `keeper` with orders to run `target`. Throws `std::runtime_error` with a
/// cause for people.
spawned_keeper spawn_keeper(const std::string& keeper, const protocol::launch& target,
                            std::chrono::milliseconds grace, daemons policy);

}  // namespace troupe::transports
