#include "apps/keeper/descendants.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "apps/keeper/child_spec.hpp"
#include "apps/keeper/process_tree.hpp"

namespace troupe::keeper {
namespace {

constexpr long kill_round_ms = 20;
/// Bounds a walk through a process table that changes under it.
constexpr int max_ancestors = 4096;

long now_ms() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

/// -1 if the process is gone.
pid_t parent_of(pid_t pid) {
  char text[256];
  std::snprintf(text, sizeof text, "/proc/%d/stat", pid);
  const int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  const auto size = read(file, text, sizeof text - 1);
  close(file);
  if (size <= 0) return -1;
  text[size] = '\0';
  // The line is `pid (name) state parent ...`, and the name may hold anything.
  const char* name_end = std::strrchr(text, ')');
  pid_t parent = -1;
  if (name_end != nullptr) std::sscanf(name_end, ") %*c %d", &parent);
  return parent;
}

bool descends_from(pid_t ancestor, pid_t pid) {
  pid_t current = pid;
  for (int step = 0; step < max_ancestors; ++step) {
    const pid_t parent = parent_of(current);
    if (parent == ancestor) return true;
    if (parent == 0 || parent == 1 || (parent < 0 && current == pid)) return false;
    // An ancestor that has just ended has handed its children on. One that is merely hidden from
    // us has not.
    if (parent < 0 && getpgid(current) >= 0) return false;
    current = parent < 0 ? pid : parent;
  }
  return false;
}

void signal_descendant(pid_t pid, int number) {
  // Killing the whole group also catches a process that outruns the search by forking. Only
  // descendants can be in it, since groups do not span sessions.
  const pid_t group = number == SIGKILL ? getpgid(pid) : 0;
  kill(group > 1 && group != getpgrp() ? -group : pid, number);
}

}  // namespace

descendants::descendants() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t set;
  sigfillset(&set);
  sigprocmask(SIG_SETMASK, &set, nullptr);
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  sigaddset(&set, SIGTERM);
  signals_ = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool descendants::reap() {
  signalfd_siginfo received{};
  while (read(signals_, &received, sizeof received) > 0) {
    should_stop_ |= received.ssi_signo == SIGTERM;
  }
  for (;;) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG | __WALL);
    if (ended <= 0) return ended == 0;
    if (ended != server_) continue;
    report(report_kind::exited, status);
    server_ = 0;
    should_stop_ = true;
  }
}

bool descendants::wait(long milliseconds, pid_t child) {
  const long start = now_ms();
  while (reap() && (child == 0 || kill(child, 0) == 0)) {
    const long left = milliseconds - (now_ms() - start);
    if (left <= 0) return false;
    pollfd event{signals_, POLLIN, 0};
    poll(&event, 1, left < INT_MAX ? static_cast<int>(left) : INT_MAX);
  }
  return true;
}

void descendants::terminate() {
  signal_each(SIGTERM);
  signal_each(SIGCONT);  // A stopped process cannot act on it.
}

void descendants::kill_all() {
  const long start = now_ms();
  while (reap() && now_ms() - start < contract::kill_timeout_ms) {
    signal_each(SIGKILL);
    wait(kill_round_ms);
  }
}

void descendants::signal_each(int number) const {
  if (process_tree tree; tree.read()) {
    for (const pid_t pid : tree) signal_descendant(pid, number);
    return;
  }
  DIR* table = opendir("/proc");
  if (table == nullptr) {
    if (server_ > 0) kill(-server_, number);
    return;
  }
  const pid_t keeper = getpid();
  while (const dirent* entry = readdir(table)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid > 1 && descends_from(keeper, pid)) signal_descendant(pid, number);
  }
  closedir(table);
}

}  // namespace troupe::keeper
