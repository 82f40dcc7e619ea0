#include "services/daemon/service/daemon_process.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>

#include <csignal>
#include <fstream>
#include <system_error>
#include <utility>

#include "services/daemon/service/daemon_client_manager.hpp"
#include "services/daemon/service/exit_deadline.hpp"
#include "transports/os/background_program.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/os/processes.hpp"

namespace troupe::daemon {
namespace {

/// Where a new daemon finds its handles. systemd also passes its socket as descriptor 3.
constexpr int listener_fd = 3;
constexpr int lock_fd = 4;

bool is_listening(int fd) {
  int listens = 0;
  socklen_t size = sizeof listens;
  return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0;
}

unique_fd adopt_descriptor(int fd) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return unique_fd{fd};
}

}  // namespace

result<startup_handles> inherited_handles() {
  if (!is_listening(listener_fd))
    return error{errc::usage, "this command is run by `troupe daemon start`"};
  return startup_handles{adopt_descriptor(listener_fd), adopt_descriptor(lock_fd)};
}

unique_fd activated_listener(const string_map& environment) {
  const auto pid = environment.find("LISTEN_PID");
  const bool given = pid != environment.end() && pid->second == std::to_string(getpid());
  return given && is_listening(listener_fd) ? adopt_descriptor(listener_fd) : unique_fd{};
}

result<void> detach(const startup_handles& given, const string_map& environment) {
  const auto path = log_path(environment);
  if (!path) return path.error();
  // Open the log once here, where the user sees the error.
  if (const auto log = open_log(*path); !log) return log.error();
  const auto program = transports::own_program_file().string();
  const transports::original_fd_limit_guard for_the_daemon;
  const auto started =
      transports::start_program({.words = {program, detached_command},
                                 .working_dir = "/",
                                 .error_file = *path,
                                 .descriptors = {given.listener.get(), given.lock.get()}});
  return started ? result<void>{} : started.error();
}

bool is_under_keeper() {
  for (auto pid = std::to_string(getppid()); pid != "0" && !pid.empty();) {
    std::ifstream status{"/proc/" + std::exchange(pid, {}) + "/status"};
    for (std::string line; pid.empty() && std::getline(status, line);) {
      if (line == "Name:\ttroupe-keeper") return true;
      if (constexpr std::string_view key = "PPid:\t"; line.starts_with(key))
        pid = line.substr(key.size());
    }
  }
  return false;
}

result<void> run(startup_handles given, const string_map& environment,
                 std::string (*audit_line)(const call_record&), const web::front_end& page) {
  const auto path = log_path(environment);
  const auto file = path ? open_log(*path) : path.error();
  if (!file) return file.error();
  const log_sink log = [&file](const log_record& record) { (*file)({&record, 1}); };
  const auto pid = std::to_string(getpid()) + '\n';
  if (pwrite(given.lock.get(), pid.data(), pid.size(), 0) < 0)
    log({log_level::warning, {}, "cannot note the process id in the lock file"});
  if (is_under_keeper()) log({log_level::warning, {}, under_keeper_warning});
  // The lock lasts until the process is gone, and the next daemon waits for that.
  given.lock.release();
  const auto [folder, is_in_shared_dir] = daemon_folder_of(environment, geteuid());
  // A lock keeps systemd-tmpfiles from cleaning the folder in /tmp. `TROUPE_HOME` is not locked,
  // because edits of mcp.json take that lock.
  const unique_fd keep_folder{open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (is_in_shared_dir) flock(keep_folder.get(), LOCK_SH | LOCK_NB);
  transports::raise_descriptor_limit();

  constexpr int drained = SIGUSR2;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGTERM, drained}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const auto audit = [&file, audit_line](std::span<const call_record> calls) {
    std::vector<log_record> lines;
    lines.reserve(calls.size());
    for (const auto& call : calls)
      lines.push_back({log_level::info, {}, "call " + audit_line(call)});
    (*file)(lines);
  };
  daemon_client_manager running{{std::move(given.listener), folder + '/' + control::socket_name,
                                 given.owns_socket, environment, *path, log, audit,
                                 [](const settings& rules) {
                                   set_exit_deadline(rules.shutdown_grace, 0);
                                   kill(getpid(), drained);
                                 },
                                 page}};
  for (int number = 0; sigwait(&signals, &number) == 0 && number != drained;)
    number == SIGHUP ? running.reload() : running.stop();
  return {};
}

std::string last_pid(const daemon_folder& folder) {
  std::string pid;
  std::ifstream{folder.path + "/daemon.lock"} >> pid;
  return pid;
}

}  // namespace troupe::daemon
