// troupe-keeper runs one server for the library and sees to it that nothing the server started
// outlives it or the host. transports/process/keeper_contract.hpp says how the two talk.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "apps/keeper/child_spec.hpp"
#include "apps/keeper/container.hpp"
#include "apps/keeper/descendants.hpp"
#include "apps/keeper/launch.hpp"
#include "apps/keeper/memory_use.hpp"
#include "apps/keeper/process_tree.hpp"
#include "apps/keeper/sandbox.hpp"
#include "apps/keeper/script_shell.hpp"

namespace troupe::keeper {
namespace {

constexpr timespec memory_check_interval{0, 250'000'000};

/// Lets go of the server's pipes, so that their ends mean the server's, and of the host's folder.
void release_stdio() {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (dup2(null, fd) < 0) close(fd);
  }
  close(null);
  [[maybe_unused]] const int best_effort = chdir("/");
}

/// A descriptor that is readable whenever memory is to be measured, or -1.
int start_memory_timer() {
  const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  const itimerspec schedule{memory_check_interval, memory_check_interval};
  return timerfd_settime(timer, 0, &schedule, nullptr) == 0 ? timer : -1;
}

/// Reports why the child's limits cannot be enforced, if they cannot.
bool can_confine(const child_spec& spec, const oci_container& server_container, int memory_timer) {
  const bool limits_memory = spec.memory_limit_kib > 0;
  if ((spec.sandbox.is_on || limits_memory) && server_container.is_wanted())
    report(report_kind::in_container);
  else if (limits_memory && memory_timer < 0)
    report(report_kind::fork_failed, errno);
  else if (limits_memory && !process_tree{}.read())
    report(report_kind::no_process_list);
  else
    return true;
  return false;
}

/// Sleeps until the server ends or outgrows its memory, the library asks for a stop, the host dies
/// or the lease runs out.
void wait_for_stop(descendants& children, const child_spec& spec, int memory_timer) {
  // The socket alone would stay open in a copy that the host has made of itself with `fork`.
  const auto host = static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0));
  pollfd events[] = {{contract::control_fd, POLLIN, 0},
                     {host, POLLIN, 0},
                     {spec.leased ? contract::lease_fd : -1, POLLIN, 0},
                     {children.events(), POLLIN, 0},
                     {memory_timer, POLLIN, 0}};
  while (children.reap() && !children.should_stop()) {
    poll(events, sizeof events / sizeof *events, -1);
    if (events[0].revents != 0 || events[1].revents != 0 || events[2].revents != 0) return;
    std::uint64_t ticks = 0;
    if (events[4].revents == 0 || read(memory_timer, &ticks, sizeof ticks) <= 0 ||
        !uses_more_memory_than(spec.memory_limit_kib))
      continue;
    // In this order, the server reads nothing after the report, and its death is not the cause.
    children.signal_each(SIGKILL);
    report(report_kind::out_of_memory, static_cast<int>(spec.memory_limit_kib));
    return children.kill_all();
  }
}

/// The server's input is closed by now, unless the host is frozen and has lost its lease.
void stop_everything(descendants& children, oci_container& server_container, long grace_ms) {
  bool gone = children.wait(grace_ms);
  if (!gone) {
    children.terminate();
    gone = children.wait(grace_ms);
  }
  // An engine's client that is still there has passed SIGTERM on, so that grace is spent.
  server_container.stop(children, gone ? grace_ms : 0);
  children.kill_all();
  // The client may have created the container in its last moment.
  server_container.stop(children, 0);
  children.kill_all();
}

/// The first wait also lets a daemon that has just been forked leave the group.
void stop_group(descendants& children, pid_t group, long grace_ms) {
  if (children.wait(grace_ms, -group)) return;
  kill(-group, SIGTERM);
  kill(-group, SIGCONT);
  if (children.wait(grace_ms, -group)) return;
  kill(-group, SIGKILL);
  children.wait(contract::kill_timeout_ms, -group);
}

int run() {
  child_spec spec = read_child_spec();
  if (spec.command.size() == 0 || fcntl(contract::control_fd, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("troupe-keeper is started by Troupe, once for each server.\n", stderr);
    return 2;
  }
  if (spec.leased) fcntl(contract::lease_fd, F_SETFD, FD_CLOEXEC);
  // A keeper that has been stopped must still notice that its host has died.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  descendants children;
  oci_container server_container{spec};
  const int memory_timer = spec.memory_limit_kib > 0 ? start_memory_timer() : -1;
  if (!can_confine(spec, server_container, memory_timer) ||
      (spec.sandbox.is_on && !prepare_sandbox(spec)))
    return EXIT_FAILURE;
  const pid_t server = children.events() < 0 ? -1 : launch(spec, server_container.command(), true);
  if (server < 0) {
    report(report_kind::fork_failed, errno);
    remove_temporary_folder(spec.sandbox);
    return EXIT_FAILURE;
  }
  children.set_server(server);
  release_stdio();
  wait_for_stop(children, spec, memory_timer);
  if (spec.spare_daemons && children.server_has_ended()) {
    stop_group(children, server, spec.grace_ms);
    server_container.stop(children, spec.grace_ms);
  } else {
    stop_everything(children, server_container, spec.grace_ms);
  }
  remove_temporary_folder(spec.sandbox);
  report(report_kind::finished);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace troupe::keeper

int main(int argc, char** argv) {
  if (argc > 2 && std::strcmp(argv[1], "-c") == 0) return troupe::keeper::run_script_shell(argv);
  // Nothing needs flushing or freeing.
  _exit(troupe::keeper::run());
}
