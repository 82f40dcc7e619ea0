#include "apps/keeper/launch.hpp"

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "apps/keeper/attributes.hpp"
#include "apps/keeper/sandbox.hpp"

namespace troupe::keeper {
namespace {

constexpr const char* default_path = "/usr/local/bin:/usr/bin:/bin";
constexpr int cannot_run = 127;

[[noreturn]] void fail(report_kind what) {
  report(what, errno);
  _exit(cannot_run);
}

void reset_signals() {
  // Through the kernel: `posix_spawn` leaves libc's own two signals ignored, and `sigaction`
  // refuses to touch them. All zeros is the default action on every architecture.
  const unsigned long default_action[8] = {};
  for (int number = 1; number < NSIG; ++number) {
    syscall(SYS_rt_sigaction, number, default_action, nullptr, NSIG / CHAR_BIT);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void limit_descriptors(rlim_t most) {
  rlimit limits{};
  if (most == 0 || getrlimit(RLIMIT_NOFILE, &limits) != 0) return;
  limits.rlim_cur = most;
  setrlimit(RLIMIT_NOFILE, &limits);
}

/// Returns only if `file` is no program; true if it exists all the same.
bool try_exec(const char* file, const argv_list& command) {
  struct stat found {};
  if (stat(file, &found) != 0) return false;
  if (!S_ISREG(found.st_mode) || access(file, X_OK) != 0) return true;
  execvp(file, command.data());  // Unlike `execv`, this runs a script that has no `#!` line.
  fail(report_kind::exec_failed);
}

/// Searches by itself, because `execvp` cannot tell a missing command from a missing interpreter
/// or from a folder on the `PATH` that may not be read.
[[noreturn]] void exec(const argv_list& command, const char* path) {
  const char* name = command[0];
  bool exists = false;
  if (std::strchr(name, '/') != nullptr) {
    exists = try_exec(name, command);
  } else if (*name != '\0') {
    for (const char* folder = path;;) {
      const char* end = strchrnul(folder, ':');
      const auto length = static_cast<int>(end - folder);
      char file[PATH_MAX];
      const int size = std::snprintf(file, sizeof file, "%.*s%s/%s", length, folder,
                                     length == 0 ? "." : "", name);
      if (size < PATH_MAX) exists |= try_exec(file, command);
      if (*end == '\0') break;
      folder = end + 1;
    }
  }
  fail(exists ? report_kind::not_executable : report_kind::not_found);
}

}  // namespace

pid_t launch(const child_spec& spec, const argv_list& command, bool is_server) {
  const pid_t keeper = getpid();
  const pid_t child = fork();
  if (child != 0) return child;

  if (spec.has_terminal && is_server) {
    setsid();
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  } else {
    setpgid(0, 0);
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(cannot_run);
  if (is_server) {
    report(report_kind::forked, getpid());
  } else {
    close(contract::control_fd);
  }
  reset_signals();
  limit_descriptors(spec.descriptors);
  apply_attributes(spec);
  if (spec.sandbox.is_on && !enter_sandbox(spec.sandbox)) _exit(cannot_run);
  if (*spec.cwd != '\0' && chdir(spec.cwd) != 0 && is_server) fail(report_kind::chdir_failed);
  environ = spec.environment.data();
  exec(command, spec.variable("PATH=", default_path));
}

}  // namespace troupe::keeper
