#pragma once

namespace troupe::keeper {

/// What a sandbox's seccomp filter lets through. It refuses what nothing else confines.
struct syscall_policy {
  bool network = false;
  /// Needs a Landlock that checks where they lead.
  bool unix_sockets = false;
  /// Changes to a file's mode, owner, times and attributes, and System V IPC. Landlock checks
  /// neither, so they need namespaces.
  bool metadata_and_ipc = false;
};

/// Applies to this process and its descendants for good. False, with `errno`, on failure.
bool filter_syscalls(const syscall_policy& allowed);

}  // namespace troupe::keeper
