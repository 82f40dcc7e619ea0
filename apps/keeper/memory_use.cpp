#include "apps/keeper/memory_use.hpp"

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "apps/keeper/child_spec.hpp"
#include "apps/keeper/process_tree.hpp"

namespace troupe::keeper {
namespace {

/// The sum of these lines of a file in `/proc/PID`; -1 unless it has them all.
long sum_of(pid_t pid, const char* name, std::initializer_list<const char*> labels) {
  char text[256];
  std::snprintf(text, sizeof text, "/proc/%d/%s", pid, name);
  FILE* file = std::fopen(text, "re");
  if (file == nullptr) return -1;
  long sum = 0;
  std::size_t found = 0;
  while (std::fgets(text, sizeof text, file) != nullptr) {
    for (const char* label : labels) {
      if (const char* number = after(label, text)) {
        sum += std::strtol(number, nullptr, 10);
        ++found;
      }
    }
  }
  std::fclose(file);
  return found == labels.size() ? sum : -1;
}

/// Is cheap, but counts a page for each process that shares it.
long resident_kib(pid_t pid) {
  const long sum = sum_of(pid, "status", {"RssAnon:", "RssShmem:", "VmSwap:"});
  return sum < 0 ? 0 : sum;
}

/// Counts a shared page once, for which the kernel walks the process's page tables.
long proportional_kib(pid_t pid) {
  const long sum = sum_of(pid, "smaps_rollup", {"Pss_Anon:", "Pss_Shmem:", "SwapPss:"});
  return sum < 0 ? resident_kib(pid) : sum;
}

}  // namespace

bool uses_more_memory_than(long limit_kib) {
  process_tree tree;
  // Of a tree that is too large, the part that was read is measured.
  tree.read();
  for (const auto measure : {resident_kib, proportional_kib}) {
    long total = 0;
    for (const pid_t pid : tree) total += measure(pid);
    if (total <= limit_kib) return false;
  }
  return true;
}

}  // namespace troupe::keeper
