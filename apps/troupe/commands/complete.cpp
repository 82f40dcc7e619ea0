#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/editing/completion.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/syntax/words.hpp"

namespace troupe::cli::commands {
namespace {

/// The servers of the configuration that an unfinished line asks for.
std::vector<std::string> configured_names(const std::vector<std::string>& words) {
  load_options sources;
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (words[at - 1] == "--project") sources.project_dir = words[at];
    if (words[at - 1] == "--import") sources.imports = split_at_commas({words[at]});
    if (words[at - 1] != "--config") continue;
    // Reading a pipe or the terminal would freeze the user's shell.
    if (std::error_code ignored; !std::filesystem::is_regular_file(words[at], ignored)) return {};
    sources.files.push_back(words[at]);
  }
  std::vector<std::string> names;
  if (const auto loaded = load_config(sources))
    for (const auto& each : loaded->servers) names.push_back(each.name);
  return names;
}

result<int> run_complete(command_context& current, const invocation& line) {
  const auto typed = line.value("LINE");
  const auto after_program = typed.find_first_of(" \t", typed.find_first_not_of(" \t"));
  if (after_program == std::string::npos) return 0;
  const auto rest = typed.substr(after_program);
  const auto found = cli::complete(rest, {.servers = configured_names(split_words(rest).words),
                                          .where = command_source::command_line});
  for (const auto& word : found.candidates) current.screen.print(word + '\n');
  return 0;
}

}  // namespace

/// For the scripts in completions/: prints the words that could end a command line, one a line.
command complete() {
  return {.name = "complete",
          .parameters = {{.name = "LINE", .arity = arity::required}},
          .only_in = command_source::command_line,
          .needs = needs::nothing,
          .run = run_complete};
}

}  // namespace troupe::cli::commands
