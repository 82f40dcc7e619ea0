#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process_watch.hpp"

namespace troupe::test {

struct command {
  /// The first word is looked up on this process's `PATH` unless it has a slash.
  std::vector<std::string> argv;
  /// Added to this process's environment, or the whole of it without `inherit_env`.
  std::map<std::string, std::string> env;
  /// Written to stdin first.
  std::string input;
  /// Empty for this process's own.
  std::filesystem::path cwd;
  bool inherit_env = true;
  /// Any one wait that takes longer throws, with the output so far.
  std::chrono::seconds timeout = patience;
};

struct outcome {
  /// The exit status, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;
};

/// A running program with its three streams piped. It is killed with this object.
class process {
 public:
  /// Throws if it cannot be started.
  explicit process(const command& what);
  ~process();
  process(const process&) = delete;
  process& operator=(const process&) = delete;

  pid_t pid() const { return pid_; }

  /// Returns once all is written, or the program has closed its stdin.
  void write(std::string_view text);
  void close_input();

  /// The next line of stdout without its line break, or nothing at the end.
  std::optional<std::string> read_line();

  /// Waits until stderr contains `text`, and returns all of it so far. Throws if it ends first.
  std::string wait_for_error(std::string_view text);

  void signal(int number) const;

  /// Waits for the exit, leaving stdin open. `out` is what `read_line` has not taken.
  outcome wait();

 private:
  template <class Condition>
  void pump_until(const char* awaited, Condition done);
  bool pump(int timeout_ms);

  std::chrono::seconds timeout_;
  pid_t pid_ = 0;
  int pidfd_ = -1;
  int stdin_ = -1;
  int stdout_ = -1;
  int stderr_ = -1;
  std::string unwritten_;
  outcome outcome_;
};

/// Runs a program to its end, closing its stdin after `input`.
outcome run(const command& what);

}  // namespace troupe::test
