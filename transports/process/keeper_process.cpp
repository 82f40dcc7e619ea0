#include "transports/process/keeper_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "protocol/text/text.hpp"
#include "transports/os/processes.hpp"
#include "transports/process/confinement.hpp"

namespace troupe::transports {
namespace {

using report_kind = keeper::report::kind;

/// A keeper that is frozen or stuck in the kernel outlives even SIGKILL.
constexpr milliseconds reap_timeout{1000};

/// Each reactor has a thread of its own.
thread_local std::size_t live_keepers = 0;
thread_local std::function<void()> on_last_keeper_gone;

std::string describe_exit(bool by_signal, int number) {
  if (!by_signal) return "exited with status " + std::to_string(number);
  const char* name = signal_name(number);
  return "was killed by signal " + std::to_string(number) +
         (name == nullptr ? "" : std::string{" (SIG"} + name + ")");
}

std::string quote(const std::string& text) {
  return '"' + protocol::escape_line(text) + '"';
}

}  // namespace

auto keeper_process::start(reactor& io, const std::string& keeper, const child_spec& child,
                           handlers notify) -> running_child {
  auto spawned = spawn_keeper(keeper, child);
  const auto process = std::make_shared<keeper_process>(io, spawned.pid, child, std::move(notify));
  ++live_keepers;
  process->watch(std::move(spawned.control));
  return {process, std::move(spawned.pipes)};
}

keeper_process::keeper_process(reactor& io, pid_t keeper, const child_spec& child, handlers notify)
    : io_(io),
      keeper_(keeper),
      grace_(child.grace),
      command_(child.command),
      cwd_(child.cwd),
      notify_(std::move(notify)) {}

milliseconds keeper_process::stop_timeout(milliseconds grace) {
  // The end of input, SIGTERM and a container each get the grace.
  return 3 * grace + milliseconds{keeper::container_stop_timeout_ms + keeper::kill_timeout_ms} +
         reap_timeout;
}

void keeper_process::when_all_gone(std::function<void()> done) {
  if (live_keepers == 0) return done();
  on_last_keeper_gone = std::move(done);
}

void keeper_process::watch(unique_fd control) {
  try {
    control_.open(io_, std::move(control));
  } catch (const std::system_error& failure) {
    announce(false, std::string{"could not be watched: "} + failure.what());
    kill(keeper_, SIGKILL);
    return reap();
  }
  await_reports();
  try {
    pidfd_.open(io_, open_pidfd(keeper_));
    pidfd_.when_certain(watched_fd::event::readable, [self = shared_from_this()] {
      self->read_reports();
      self->reap();
    });
  } catch (const std::system_error&) {
    // The kernel has no pidfds, or the host has reaped the keeper already. The end of the control
    // socket then stands for the keeper's.
  }
}

void keeper_process::await_reports() {
  control_.when(watched_fd::event::readable, [self = shared_from_this()] {
    self->read_reports();
    self->await_reports();
  });
}

void keeper_process::read_reports() {
  while (control_) {
    keeper::report report{};
    const auto size = recv(control_.get(), &report, sizeof report, 0);
    if (size == sizeof report) {
      handle(report);
    } else if (size < 0 && errno == EAGAIN) {
      return;
    } else {
      control_.close();
      if (!pidfd_) reap();
    }
  }
}

bool keeper_process::is_exiting() const {
  return is_process_exiting(server_);
}

void keeper_process::stop() {
  if (control_) shutdown(control_.get(), SHUT_WR);
  if (deadline_ || !notify_.on_gone) return;
  signal_keeper(SIGCONT);  // It may have been stopped.
  deadline_.emplace(io_).set_in(stop_timeout(grace_) - reap_timeout,
                                [self = shared_from_this()] { self->kill_keeper(); });
}

void keeper_process::signal_keeper(int number) const {
  // In a host that reaps every child, only the pidfd is sure to mean the keeper still.
  if (pidfd_) {
    signal_pidfd(pidfd_.get(), number);
  } else if (control_) {
    kill(keeper_, number);
  }
}

void keeper_process::kill_keeper() {
  signal_keeper(SIGKILL);
  deadline_.emplace(io_).set_in(reap_timeout, [self = shared_from_this()] { self->reap(); });
}

void keeper_process::handle(keeper::report report) {
  if (report.what == report_kind::forked) {
    server_ = report.value;
    if (notify_.on_forked) notify_.on_forked(server_);
  } else if (report.what == report_kind::finished) {
    finished_ = true;
  } else if (report.what == report_kind::out_of_memory) {
    announce(true, explain_confinement(report));
  } else if (report.what == report_kind::exited) {
    const int status = report.value;
    const bool by_signal = WIFSIGNALED(status);
    announce(true, describe_exit(by_signal, by_signal ? WTERMSIG(status) : WEXITSTATUS(status)),
             status == 0 ? process_end::succeeded : process_end::other);
  } else {
    const bool before_exec =
        report.what == report_kind::fork_failed || report.what == report_kind::chdir_failed;
    announce(false, "could not be started: " + explain_start_failure(report),
             before_exec ? process_end::other : process_end::bad_command);
  }
}

std::string keeper_process::explain_start_failure(keeper::report report) const {
  const auto command = "command " + quote(command_);
  const auto reason = std::generic_category().message(report.value);
  switch (report.what) {
    case report_kind::chdir_failed:
      return "its working directory " + quote(cwd_) +
             (report.value == ENOENT ? " does not exist" : " cannot be entered: " + reason);
    case report_kind::not_found:
      if (command_.find('/') == std::string::npos) return command + " was not found on the PATH";
      return command + " was not found" + (command_[0] == '/' ? "" : " in " + quote(cwd_));
    case report_kind::not_executable:
      return command + " is not an executable file";
    case report_kind::exec_failed:
      if (report.value == ENOENT) return command + " needs an interpreter that was not found";
      return command + " could not be run: " + reason;
    case report_kind::fork_failed:
      return "no process could be created: " + reason;
    default:
      return explain_confinement(report);
  }
}

void keeper_process::announce(bool started, std::string cause, process_end how) {
  if (const auto on_exit = std::exchange(notify_.on_exit, nullptr)) {
    on_exit({.started = started, .cause = std::move(cause), .process = how});
  }
}

void keeper_process::reap() {
  if (!notify_.on_gone) return;
  const auto self = shared_from_this();
  // Fails, leaving `ended` empty, in a host that ignores SIGCHLD or reaps every child.
  siginfo_t ended{};
  if (pidfd_) {
    ended = reap_pidfd(pidfd_.get());
  } else {
    waitid(P_PID, keeper_, &ended, control_ ? WEXITED | WNOHANG : WEXITED);
  }
  pidfd_.close();
  control_.close();
  if (!finished_ && server_ > 1) kill(-server_, SIGKILL);
  const auto fate =
      ended.si_pid == 0 ? "ended" : describe_exit(ended.si_code != CLD_EXITED, ended.si_status);
  announce(server_ != 0, (server_ != 0 ? "was stopped because its keeper process "
                                       : "could not be started: its keeper process ") +
                             fate);
  deadline_.reset();
  std::exchange(notify_.on_gone, nullptr)();
  if (--live_keepers == 0 && on_last_keeper_gone) std::exchange(on_last_keeper_gone, nullptr)();
}

}  // namespace troupe::transports
