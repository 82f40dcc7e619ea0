#pragma once

#include <functional>
#include <thread>

namespace troupe::transports {

/// Starts a thread that has all signals but faults blocked from its first instruction, and on which
/// `on_runtime_thread` is true. `name` has at most 15 characters.
std::thread start_runtime_thread(const char* name, std::function<void()> body);

}  // namespace troupe::transports
