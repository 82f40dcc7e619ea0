#pragma once

#include <list>
#include <map>
#include <string>

#include "tests/apps/daemon/fixture.hpp"

namespace troupe::test {

/// Runs commands and compares what they do with a text. tests/data/release-1.0/commands/README.md
/// has its format.
class transcript_player : public daemon_sandbox {
 public:
  /// What `%NAME%` stands for.
  std::map<std::string, std::string> names{{"SERVER", faulty_program}};

  /// The first difference; empty if there is none.
  std::string play(const std::string& text);

 private:
  /// Each throws at a difference.
  void run_step(const word_list& lines);
  void expect_line(word_list& lines, const std::string& pattern);
  void expect_error(const std::string& said, const std::string& wanted);

  std::string filled_in(std::string line) const;
  command command_in(const std::string& line) const;

  std::list<process> background_;
};

}  // namespace troupe::test
