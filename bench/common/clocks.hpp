#pragma once

#include <sys/types.h>

#include <ctime>

namespace troupe::bench {

/// In seconds, like every time here.
inline double now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// What all threads of a process have used; zero if there is no such process.
inline double cpu_seconds(pid_t process) {
  clockid_t clock{};
  return process > 0 && clock_getcpuclockid(process, &clock) == 0 ? now(clock) : 0;
}

}  // namespace troupe::bench
