#pragma once

#include <sys/types.h>

#include <string>

#include "transports/os/unique_fd.hpp"
#include "transports/process/child_spec.hpp"

namespace troupe::transports {

/// This process's non-blocking ends of a child's standard input, output and error. For a child on a
/// PTY, `output` is its master and the others are empty.
struct child_pipes {
  unique_fd input, output, errors;
};

/// A keeper that has just been started.
struct spawned_keeper {
  pid_t pid = 0;
  child_pipes pipes;
  unique_fd control;
};

/// Starts the program at the path `keeper`, and has it run `child`. Throws `std::runtime_error`
/// with a message for the user.
spawned_keeper spawn_keeper(const std::string& keeper, const child_spec& child);

}  // namespace troupe::transports
