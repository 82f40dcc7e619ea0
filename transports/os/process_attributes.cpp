#include "transports/os/process_attributes.hpp"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "transports/process/keeper_contract.hpp"

namespace troupe::transports {
namespace {

void describe_cpus(std::ostream& out) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    out << "cpus=" << cpu;
    while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, &cpus)) ++cpu;
    out << '-' << cpu << ' ';
  }
}

std::string describe_limits() {
  std::ostringstream out;
  if (int adjustment = 0; std::ifstream{"/proc/self/oom_score_adj"} >> adjustment)
    out << "oom=" << adjustment << ' ';
  // The resource limits come first, because two of them bound the priorities.
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource)
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      out << "rlimit=" << resource << ':' << limit.rlim_cur << ':' << limit.rlim_max << ' ';
  out << "policy=" << sched_getscheduler(0) << " nice=" << getpriority(PRIO_PROCESS, 0)
      << " io=" << syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0) << ' ';
  describe_cpus(out);
  return out.str();
}

}  // namespace

void export_process_attributes() {
  const auto mask = umask(0);
  umask(mask);
  std::ostringstream octal;
  octal << '0' << std::oct << mask;
  setenv(keeper::umask_variable, octal.str().c_str(), 1);
  setenv(keeper::limits_variable, describe_limits().c_str(), 1);
}

void pass_process_attributes(const string_map& from, string_map& to) {
  for (const auto* name : {keeper::umask_variable, keeper::limits_variable})
    if (const auto found = from.find(name); found != from.end()) to.insert(*found);
}

}  // namespace troupe::transports
