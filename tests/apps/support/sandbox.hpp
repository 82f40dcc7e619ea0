#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

using word_list = std::vector<std::string>;

/// A home, a project and a temporary directory of their own for the `troupe` program.
class sandbox : public temp_dir {
 public:
  sandbox();

  /// Writes the user's configuration: faulty-servers by name, with their flags. Each keeps a
  /// journal in the file of its name. `top_level` holds more members, each followed by a comma.
  void configure(const std::map<std::string, word_list>& servers,
                 const std::string& top_level = "") const;

  std::string file(const std::string& name) const { return path() / name; }

  command troupe(const word_list& arguments) const;

  /// The same without colour, for a terminal.
  command plain(const word_list& arguments) const;

  /// Runs `troupe` to its end with the words of `line`, which is quoted as for a shell.
  outcome run(const std::string& line, const std::string& input = "") const;
};

word_list lines_of(const std::string& text);

/// The string at a path of keys in a line of JSON, or the text of another value. Empty if there is
/// none; throws if the line is not JSON. A number in the path picks an array's element.
std::string field(const std::string& line, const word_list& path);

}  // namespace troupe::test
