#pragma once

#include <cstdint>

namespace troupe::keeper {

/// The versions of Landlock's ABI that brought what the keeper uses.
constexpr int abi_with_truncate = 3;
constexpr int abi_with_unix_sockets = 9;

/// -1, with `errno`, if the kernel has no Landlock.
int landlock_abi();

/// Landlock rules that forbid all that `abi` can forbid of files, and signals and Unix sockets that
/// lead out of the sandbox. A function that returns false has set `errno`.
class landlock_ruleset {
 public:
  explicit landlock_ruleset(int abi);

  /// Each takes a descriptor of a file or folder, and closes it.
  bool allow_reading(int place) const;
  bool allow_writing(int place, bool with_sockets) const;

  /// Applies to this process and its descendants for good.
  bool enforce() const;

 private:
  bool allow(int place, std::uint64_t rights) const;

  std::uint64_t handled_;
  int ruleset_;
};

}  // namespace troupe::keeper
