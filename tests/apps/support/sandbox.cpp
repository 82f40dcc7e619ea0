#include "tests/apps/support/sandbox.hpp"

#include <sstream>

#include <troupe/result.hpp>

#include "apps/troupe/schema/schema.hpp"
#include "apps/troupe/syntax/words.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::test {

sandbox::sandbox() {
  std::filesystem::create_directory(file("tmp"));
}

void sandbox::configure(const std::map<std::string, word_list>& servers,
                        const std::string& top_level) const {
  protocol::object_writer entries;
  for (auto [name, flags] : servers) {
    flags.insert(flags.end(), {"--journal", file(name)});
    for (auto& flag : flags) flag = protocol::json_string(flag);
    entries.raw(name, protocol::object_writer{}
                          .string("command", TROUPE_BIN_DIR "/faulty-server")
                          .raw("args", '[' + cli::join(flags, ",") + ']')
                          .str());
  }
  write("home/mcp.json", '{' + top_level + R"("mcpServers":)" + entries.str() + '}');
}

command sandbox::troupe(const word_list& arguments) const {
  command what{.argv = {TROUPE_BIN_DIR "/troupe"},
               .env = {{"TROUPE_HOME", file("home")},
                       {"HOME", path()},
                       {"TMPDIR", file("tmp")},
                       {"TERM", "xterm"},
                       {"LSAN_OPTIONS", "print_suppressions=0:suppressions=" TROUPE_SOURCE_DIR
                                        "/tests/apps/support/leaks.supp"}},
               .cwd = path(),
               .inherit_env = false};
  what.argv.insert(what.argv.end(), arguments.begin(), arguments.end());
  return what;
}

command sandbox::plain(const word_list& arguments) const {
  auto what = troupe(arguments);
  what.env["NO_COLOR"] = "1";
  return what;
}

outcome sandbox::run(const std::string& line, const std::string& input) const {
  auto what = troupe(cli::split_words(line).words);
  what.input = input;
  return test::run(what);
}

word_list lines_of(const std::string& text) {
  word_list lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string field(const std::string& line, const word_list& path) {
  const auto text = json_text::parse(line).value();
  protocol::json_view at{text};
  for (const auto& step : path) {
    auto next = at[step];
    std::size_t index = 0;
    for (const auto& element : at.elements())
      if (std::to_string(index++) == step) next = element.value;
    at = next;
  }
  return cli::spelling(at);
}

}  // namespace troupe::test
