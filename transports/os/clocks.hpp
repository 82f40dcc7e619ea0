#pragma once

#include <chrono>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// The time since 1970.
std::chrono::milliseconds wall_time();
/// The time since the machine started, including the time that it has been suspended.
std::chrono::nanoseconds boot_time();
/// How long the machine has been suspended since it started.
std::chrono::seconds time_suspended();

/// A timer on the clock of `boot_time`, which is readable once it has expired. If it is empty,
/// `errno` says why.
unique_fd open_boot_timer();
void set_boot_timer(int timer, std::chrono::nanoseconds expiry);

/// A non-blocking descriptor that has eight bytes to read, or an error, after each jump of the wall
/// clock. The clock jumps when the machine resumes. Empty if the system gives no descriptor.
unique_fd watch_clock_jumps();

}  // namespace troupe::transports
