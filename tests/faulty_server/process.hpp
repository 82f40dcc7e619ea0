#pragma once

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace faulty {

inline void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = write(fd, bytes.data(), bytes.size());
    if (written < 0) throw std::runtime_error("a write failed");
    bytes.remove_prefix(written);
  }
}

/// In one write, so that several processes can share the file.
inline void append_line(const std::string& path, const std::string& line) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (file < 0) throw std::runtime_error("cannot open " + path);
  write_all(file, line + '\n');
  close(file);
}

[[noreturn]] inline void sleep_for_ever() {
  for (;;) pause();
}

/// Reads what comes, to wait for it.
inline void await_input(int fd) {
  std::array<char, 4096> ignored;
  if (read(fd, ignored.data(), ignored.size()) < 0) throw std::runtime_error("a read failed");
}

inline void wait_at_gate(const std::filesystem::path& gate) {
  const int changes = inotify_init();
  const auto folder = std::filesystem::absolute(gate).parent_path();
  if (inotify_add_watch(changes, folder.c_str(), IN_CREATE | IN_MOVED_TO) < 0) {
    throw std::runtime_error("cannot watch " + folder.string());
  }
  while (!std::filesystem::exists(gate)) await_input(changes);
  close(changes);
  const int file = open(gate.c_str(), O_RDONLY);
  await_input(file);
  close(file);
}

/// Returns once both are in place and `pid_file` names them.
inline void start_grandchild(const std::string& pid_file) {
  std::array<int, 2> ready{};
  if (pipe(ready.data()) != 0) throw std::runtime_error("cannot make a pipe");
  if (fork() == 0) {
    std::signal(SIGTERM, SIG_IGN);
    const auto child = std::to_string(getpid());
    if (fork() == 0) {
      setsid();
      append_line(pid_file, child + '\n' + std::to_string(getpid()));
    }
    close(ready[1]);
    sleep_for_ever();
  }
  close(ready[1]);
  await_input(ready[0]);
  close(ready[0]);
}

}  // namespace faulty
