#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// What `spawn_process` starts. The new process has the default action for every signal.
struct spawn_request {
  /// A name without a slash is looked for on this process's `PATH`.
  std::string program;
  /// Both lists end with a null pointer.
  char* const* arguments = nullptr;
  char* const* environment = nullptr;
  /// These become its only descriptors, numbered from 0. Each must be above its new number.
  std::vector<int> descriptors;
  bool own_session = true;
  /// Whether it begins with every signal blocked, or with none.
  bool blocks_signals = false;
  /// Empty means this process's.
  std::string working_dir;
};

/// Gives the process id, or minus the `errno`.
pid_t spawn_process(const spawn_request& request);

/// The words as `exec` takes them, with a null at the end. The pointers lead into `words`.
std::vector<char*> argv_of(std::vector<std::string>& words);

/// A descriptor that stands for this process even after its id has been reused, and that becomes
/// readable when the process ends. Empty if the process is gone or the kernel has no pidfds.
unique_fd open_pidfd(pid_t process);
void signal_pidfd(int pidfd, int number);
/// Reaps a child that has ended, without waiting. `si_pid` is 0 if there was nothing to reap.
siginfo_t reap_pidfd(int pidfd);

/// Whether a process is dying or dead. That shows before the process closes its descriptors.
bool is_process_exiting(pid_t process);

/// As `ps` shows it; empty if the process is gone.
std::string name_of_process(pid_t process);

/// `KILL` for `SIGKILL`; null for an unknown number.
const char* signal_name(int number);

/// `name` has at most 15 characters.
void name_this_thread(const char* name);

/// The file of the main program; empty if it is unknown.
std::filesystem::path own_program_file();
/// The file of the shared library that holds this code; empty if the main program holds it.
const std::filesystem::path& own_library_file();

}  // namespace troupe::transports
