#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tests/apps/support/sandbox.hpp"

namespace troupe::test {

constexpr const char* faulty_program = TROUPE_BIN_DIR "/faulty-server";
constexpr const char* relay_program = TROUPE_BIN_DIR "/troupe-relay";

/// An MCP client of the 2025-11-25 revision on a process's standard streams.
class agent {
 public:
  /// With `roots`, a JSON array, it declares that capability. Sends `initialize` without waiting.
  explicit agent(const command& what, std::string given_roots = "");

  /// Each of the others finishes the handshake first.
  void shake_hands();

  /// Returns the id.
  std::string send(const std::string& method, const std::string& params = "{}");
  std::string start_call(const std::string& tool, const std::string& arguments = "{}");
  std::string answer_to(const std::string& id);

  /// The text of the result; throws on an error.
  std::string call(const std::string& tool, const std::string& arguments = "{}");

  /// The next request or notification of that method, also one that came earlier.
  std::string await(const std::string& method);

  process program;
  std::string roots;

 private:
  std::string take(const std::function<bool(const std::string&)>& wanted);

  bool shaken_ = false;
  int last_id_ = 0;
  word_list unread_;
};

/// A sandbox whose daemon ends with it, and also if the test's process dies.
class daemon_sandbox : public sandbox {
 public:
  daemon_sandbox();
  ~daemon_sandbox();

  /// An entry for faulty-server, with its journal in the file `journal`, and `more` members.
  std::string entry(const std::string& journal, const std::string& more = "") const;

  command attach(const word_list& arguments = {},
                 const std::map<std::string, std::string>& variables = {},
                 const std::string& project = "") const;

  std::string status() const { return run("daemon status --json").out; }
  pid_t daemon_pid() const { return std::stoi(field(status(), {"pid"})); }
  std::string log() const { return read("home/daemon.log"); }

  /// How often `text` stands in a file of the sandbox.
  std::size_t count(const std::string& name, const std::string& text) const;

 private:
  std::FILE* guard_;
};

/// For states that announce no change, such as a number of descriptors. False after `patience`.
[[nodiscard]] bool eventually(const std::function<bool()>& holds);

/// A number from a file in /proc/PID, such as `RssAnon` in KiB.
long process_figure(pid_t pid, const std::string& name, const std::string& file = "status");

}  // namespace troupe::test
