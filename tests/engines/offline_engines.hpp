#pragma once

#include <map>
#include <string>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

/// The real Claude Code, OpenCode, Codex and Gemini CLI, with an empty home, a made-up key and a
/// scripted model.
class offline_engines {
 public:
  offline_engines();

  /// A whole environment, whose `PATH` has `claude`, `opencode`, `codex`, `node` and `troupe`.
  std::map<std::string, std::string> environment() const;

  /// Runs in the project, with that environment. The first word is on its `PATH`.
  command in_project(std::vector<std::string> words) const;

  /// Writes Codex's configuration in that folder of the home: its model, and then `more`.
  void configure_codex(const std::string& more, const std::string& folder = ".codex") const;

  /// Lets a reply go on that its script holds under this name.
  void release(const std::string& name) { model_.write(name + '\n'); }

  temp_dir home;
  temp_dir project;

 private:
  temp_dir programs_;
  temp_dir scratch_;
  process model_;
  std::string port_;
};

/// A prompt with its script, a JSON array on one line; see `mock_model.js`.
inline std::string scripted(const std::string& script, const std::string& words = "Go.") {
  return words + " script: " + script;
}

}  // namespace troupe::test
