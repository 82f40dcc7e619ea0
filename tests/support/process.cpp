#include "tests/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace troupe::test {
namespace {

void close_fd(int& fd) {
  if (fd >= 0) close(std::exchange(fd, -1));
}

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (auto& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> environment_of(const command& what) {
  std::vector<std::string> entries;
  for (char** entry = environ; what.inherit_env && *entry != nullptr; ++entry) {
    const std::string pair = *entry;
    if (!what.env.contains(pair.substr(0, pair.find('=')))) entries.push_back(pair);
  }
  for (const auto& [name, value] : what.env) entries.emplace_back(name).append("=").append(value);
  return entries;
}

/// Makes a pipe whose other end, returned in `theirs`, becomes the child's descriptor `number`.
int connect(posix_spawn_file_actions_t& actions, int number, int& theirs) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  if (number == STDIN_FILENO) std::swap(ends[0], ends[1]);
  theirs = ends[1];
  posix_spawn_file_actions_adddup2(&actions, theirs, number);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return ends[0];
}

void read_into(std::string& text, int& fd) {
  std::array<char, 65536> buffer;
  const auto size = read(fd, buffer.data(), buffer.size());
  if (size > 0) text.append(buffer.data(), size);
  if (size == 0) close_fd(fd);
}

/// Leaves SIGPIPE's action alone, which the code under test may depend on.
ssize_t write_without_sigpipe(int fd, std::string_view text) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const auto written = ::write(fd, text.data(), text.size());
  const timespec at_once{};
  sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return written;
}

}  // namespace

process::process(const command& what) : timeout_(what.timeout), unwritten_(what.input) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::array<int, 3> theirs{};
  stdin_ = connect(actions, STDIN_FILENO, theirs[0]);
  stdout_ = connect(actions, STDOUT_FILENO, theirs[1]);
  stderr_ = connect(actions, STDERR_FILENO, theirs[2]);
  if (!what.cwd.empty()) posix_spawn_file_actions_addchdir_np(&actions, what.cwd.c_str());

  // A test run in the background starts with SIGINT ignored, and would pass that on.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  auto argv = what.argv;
  auto env = environment_of(what);
  const int code = posix_spawnp(&pid_, argv.at(0).c_str(), &actions, &attributes,
                                pointers(argv).data(), pointers(env).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  for (int& fd : theirs) close_fd(fd);
  if (code != 0) {
    for (int* fd : {&stdin_, &stdout_, &stderr_}) close_fd(*fd);
    throw std::system_error(code, std::generic_category(), argv[0]);
  }
  pidfd_ = static_cast<int>(syscall(SYS_pidfd_open, pid_, 0));
  pump(0);
}

process::~process() {
  if (pidfd_ >= 0) {
    signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  for (int* fd : {&pidfd_, &stdin_, &stdout_, &stderr_}) close_fd(*fd);
}

template <class Condition>
void process::pump_until(const char* awaited, Condition done) {
  const deadline limit{timeout_};
  while (!done()) {
    if (limit.left_ms() == 0) {
      throw std::runtime_error(std::string{"gave up waiting for "} + awaited +
                               "\nstdout: " + outcome_.out + "\nstderr: " + outcome_.err);
    }
    pump(limit.left_ms());
  }
}

/// False if nothing happened.
bool process::pump(int timeout_ms) {
  std::array<pollfd, 4> events{{{unwritten_.empty() ? -1 : stdin_, POLLOUT, 0},
                                {stdout_, POLLIN, 0},
                                {stderr_, POLLIN, 0},
                                {pidfd_, POLLIN, 0}}};
  if (poll(events.data(), events.size(), timeout_ms) <= 0) return false;
  if (events[0].revents != 0) {
    const auto written = write_without_sigpipe(stdin_, unwritten_);
    unwritten_.erase(0, written < 0 ? unwritten_.size() : written);
  }
  if (events[1].revents != 0) read_into(outcome_.out, stdout_);
  if (events[2].revents != 0) read_into(outcome_.err, stderr_);
  if (events[3].revents != 0) {
    int status = 0;
    waitpid(pid_, &status, 0);
    outcome_.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    close_fd(pidfd_);
  }
  return true;
}

void process::write(std::string_view text) {
  unwritten_ += text;
  pump_until("the program to read", [this] { return unwritten_.empty(); });
}

void process::close_input() {
  write({});
  close_fd(stdin_);
}

std::optional<std::string> process::read_line() {
  auto& out = outcome_.out;
  pump_until("a line", [&] { return stdout_ < 0 || out.find('\n') != std::string::npos; });
  if (out.empty()) return std::nullopt;
  auto line = out.substr(0, out.find('\n'));
  out.erase(0, line.size() + 1);
  return line;
}

std::string process::wait_for_error(std::string_view text) {
  const auto found = [&] { return outcome_.err.find(text) != std::string::npos; };
  pump_until("text on stderr", [&] { return stderr_ < 0 || found(); });
  if (!found()) throw std::runtime_error("no \"" + std::string{text} + "\" in: " + outcome_.err);
  return outcome_.err;
}

void process::signal(int number) const {
  if (pidfd_ >= 0) kill(pid_, number);
}

outcome process::wait() {
  pump_until("the exit", [this] { return pidfd_ < 0; });
  // Takes what is in the pipes, without waiting for their end, which a descendant may hold off.
  const deadline limit{timeout_};
  while (pump(0) && limit.left_ms() > 0) continue;
  return outcome_;
}

outcome run(const command& what) {
  process program{what};
  program.close_input();
  return program.wait();
}

}  // namespace troupe::test
