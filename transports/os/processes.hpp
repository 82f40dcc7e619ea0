#pragma once

#include <sys/types.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Starts `program` as the leader of a new session, with every signal blocked and at its default
/// action. `descriptors` become its only ones, numbered from 0; each must be above its new number.
/// Both lists of strings end with a null pointer. Gives the process id, or minus the `errno`.
pid_t spawn_session_leader(const std::string& program, char* const* arguments,
                           char* const* environment, const std::vector<int>& descriptors);

/// A descriptor that stands for this process even after its id has been reused, and that becomes
/// readable when the process ends. Empty if the process is gone or the kernel has no pidfds.
unique_fd open_pidfd(pid_t process);
void signal_pidfd(int pidfd, int number);
/// Reaps a child that has ended, without waiting. `si_pid` is 0 if there was nothing to reap.
siginfo_t reap_pidfd(int pidfd);

/// Whether a process is dying or dead. That shows before the process closes its descriptors.
bool is_process_exiting(pid_t process);

/// `KILL` for `SIGKILL`; null for an unknown number.
const char* signal_name(int number);

/// `name` has at most 15 characters.
void name_this_thread(const char* name);

/// The file of the main program; empty if it is unknown.
std::filesystem::path own_program_file();
/// The file of the shared library that holds this code; empty if the main program holds it.
const std::filesystem::path& own_library_file();

}  // namespace troupe::transports
