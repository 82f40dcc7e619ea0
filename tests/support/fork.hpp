#pragma once

#include <sys/types.h>

#include <chrono>

#include "tests/support/process_watch.hpp"

namespace troupe::test {

/// `fork`, for a child that goes on without `exec`. A lock that another thread holds, such as one
/// in a sanitizer's allocator, would stay locked in it for ever. So this throws unless all other
/// threads have ended within `timeout`. The child is killed with its parent.
pid_t fork_alone(std::chrono::milliseconds timeout = patience);

}  // namespace troupe::test
