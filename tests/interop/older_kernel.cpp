// Linked into a copy of the keeper, so that the kernel seems older to it. The server's variable
// `LANDLOCK_ABI` is the version to report, with 0 for none, and `NO_NAMESPACES` refuses those.

#include <linux/landlock.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>

#include "apps/keeper/child_spec.hpp"

namespace {

const char* setting(const char* prefix) {
  return troupe::keeper::read_child_spec().variable(prefix, nullptr);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" long __real_syscall(long number, ...);
extern "C" int __real_unshare(int flags);

extern "C" long __wrap_syscall(long number, long a, long b, long c, long d, long e) {
  const long outcome = __real_syscall(number, a, b, c, d, e);
  if (number != SYS_landlock_create_ruleset || a != 0) return outcome;
  const char* abi = setting("LANDLOCK_ABI=");
  if (abi == nullptr) return outcome;
  const long wanted = std::strtol(abi, nullptr, 10);
  errno = ENOSYS;
  if (wanted == 0) return -1;
  return wanted < outcome ? wanted : outcome;
}

extern "C" int __wrap_unshare(int flags) {
  if (setting("NO_NAMESPACES=") == nullptr) return __real_unshare(flags);
  errno = EPERM;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
