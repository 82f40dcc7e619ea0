// troupe-keeper runs one server for the library and sees to it that nothing the server started
// outlives it or the host. transports/process/keeper_contract.hpp says how the two talk.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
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
#include "apps/keeper/script_shell.hpp"

namespace troupe::keeper {
namespace {

/// Lets go of the server's pipes, so that their ends mean the server's, and of the host's folder.
void release_stdio() {
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (dup2(null, fd) < 0) close(fd);
  }
  close(null);
  [[maybe_unused]] const int best_effort = chdir("/");
}

/// Sleeps until the server ends, the library asks for a stop, the host dies or the lease runs out.
void wait_for_stop(descendants& children, bool leased) {
  // The socket alone would stay open in a copy that the host has made of itself with `fork`.
  const auto host = static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0));
  pollfd events[] = {{contract::control_fd, POLLIN, 0},
                     {host, POLLIN, 0},
                     {leased ? contract::lease_fd : -1, POLLIN, 0},
                     {children.events(), POLLIN, 0}};
  while (children.reap() && !children.should_stop()) {
    poll(events, sizeof events / sizeof *events, -1);
    if (events[0].revents != 0 || events[1].revents != 0 || events[2].revents != 0) return;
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
  const child_spec spec = read_child_spec();
  if (spec.command.size() == 0 || fcntl(contract::control_fd, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("troupe-keeper is started by Troupe, once for each server.\n", stderr);
    return 2;
  }
  if (spec.leased) fcntl(contract::lease_fd, F_SETFD, FD_CLOEXEC);
  // A keeper that has been stopped must still notice that its host has died.
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  descendants children;
  oci_container server_container{spec};
  const pid_t server = children.events() < 0 ? -1 : launch(spec, server_container.command(), true);
  if (server < 0) {
    report(report_kind::fork_failed, errno);
    return EXIT_FAILURE;
  }
  children.set_server(server);
  release_stdio();
  wait_for_stop(children, spec.leased);
  if (spec.spare_daemons && children.server_has_ended()) {
    stop_group(children, server, spec.grace_ms);
    server_container.stop(children, spec.grace_ms);
  } else {
    stop_everything(children, server_container, spec.grace_ms);
  }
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
