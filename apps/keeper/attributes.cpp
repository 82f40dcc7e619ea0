#include "apps/keeper/attributes.hpp"

#include <fcntl.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace troupe::keeper {
namespace {

void set_resource_limit(int resource, rlimit wanted) {
  rlimit own{};
  if (setrlimit(resource, &wanted) == 0 || getrlimit(resource, &own) != 0) return;
  own.rlim_cur = wanted.rlim_cur < own.rlim_max ? wanted.rlim_cur : own.rlim_max;
  setrlimit(resource, &own);
}

void set_oom_score(int adjustment) {
  const int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  dprintf(file, "%d", adjustment);
  close(file);
}

/// Adds to `cpus` instead of applying them.
void apply_attribute(const char* item, cpu_set_t& cpus) {
  int number = 0;
  int last = 0;
  rlimit limit{};
  if (std::sscanf(item, "rlimit=%d:%lu:%lu", &number, &limit.rlim_cur, &limit.rlim_max) == 3) {
    set_resource_limit(number, limit);
  } else if (std::sscanf(item, "nice=%d", &number) == 1) {
    setpriority(PRIO_PROCESS, 0, number);
  } else if (std::sscanf(item, "policy=%d", &number) == 1) {
    const sched_param not_real_time{};
    sched_setscheduler(0, number, &not_real_time);
  } else if (std::sscanf(item, "io=%d", &number) == 1) {
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, number);
  } else if (std::sscanf(item, "oom=%d", &number) == 1) {
    set_oom_score(number);
  } else if (std::sscanf(item, "cpus=%d-%d", &number, &last) == 2) {
    for (; number >= 0 && number <= last && number < CPU_SETSIZE; ++number) CPU_SET(number, &cpus);
  }
}

}  // namespace

void apply_attributes(const child_spec& spec) {
  if (unsigned mask = 0; std::sscanf(spec.umask, "%o", &mask) == 1) umask(mask);
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (const char *item = spec.limits, *end = nullptr; (end = std::strchr(item, ' ')) != nullptr;
       item = end + 1) {
    apply_attribute(item, cpus);
  }
  if (CPU_COUNT(&cpus) > 0) sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace troupe::keeper
