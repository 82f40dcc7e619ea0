// The small languages that people write: placeholders, command lines, env files and token files.

#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "apps/troupe/commands/serving/token_file.hpp"
#include "apps/troupe/syntax/words.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/redact.hpp"
#include "config/values/command_line.hpp"
#include "config/values/env_file.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/variables.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

/// The path of a file in memory, which has that content until the next call.
std::string file_with(std::string_view content) {
  static const int file = memfd_create("fuzz", MFD_CLOEXEC);
  MUST(ftruncate(file, 0) == 0);
  MUST(pwrite(file, content.data(), content.size(), 0) == static_cast<ssize_t>(content.size()));
  return "/proc/self/fd/" + std::to_string(file);
}

bool lacks_all(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) == std::string_view::npos;
}

void check_placeholders(std::string_view text) {
  constexpr std::array syntaxes{value_syntax::cursor, value_syntax::vscode, value_syntax::windsurf,
                                value_syntax::cline,  value_syntax::gemini, value_syntax::opencode};
  const auto as_written = [](const configuration::placeholder& found) {
    return std::string{found.text};
  };
  MUST(configuration::replace_placeholders(syntaxes.at(choice(text, syntaxes.size())), text,
                                           as_written) == text);

  // What a variable holds is not expanded again.
  const auto only_a = [&](std::string_view name) {
    return name == "A" ? std::optional<std::string>{text} : std::nullopt;
  };
  MUST(configuration::expand("${B:-${A}}", only_a).value() == text);
  const auto expanded = configuration::expand(text, only_a);
  if (lacks_all(text, "$")) MUST(expanded.value() == text);
}

void check_credentials(std::string_view text) {
  const char* done = text.data();
  std::vector<std::string> secrets;
  for (const auto part : configuration::find_credentials(text)) {
    MUST(part.data() >= done && part.end() <= text.end());
    done = part.end();
    if (!part.empty() && lacks_all(part, "*")) secrets.emplace_back(part);
  }
  const auto shown = configuration::redact(text, secrets);
  for (const auto& secret : secrets) MUST(shown.find(secret) == std::string::npos);
}

void check_command_line(std::string_view line) {
  const auto typed = cli::split_words(line);
  // Apart from these characters, the two languages are the same.
  if (const auto words = configuration::split_command_line(line); words && lacks_all(line, "\\#$"))
    MUST(*words == typed.words);
  // What completion adds is read back as it was meant.
  for (const std::string quote : {"", "'", "\""}) {
    const auto read =
        cli::split_words(("x" + quote).append(cli::quote_for(line, quote[0])).append(quote));
    MUST(read.words == std::vector{'x' + std::string{line}} && read.open_quote == 0);
  }
}

void check_files(std::string_view input) {
  const auto path = file_with(input);
  if (const auto variables = configuration::read_env_file(path))
    for (const auto& [name, value] : *variables)
      MUST(is_visible(name) && lacks_all(name, "=") && value.find('\0') == std::string::npos);

  if (const auto file = cli::read_token_file(path)) {
    std::set<std::string> digests;
    for (const auto& token : file->tokens) {
      MUST(token.secret.empty() && token.digest.size() == 64 &&
           digests.insert(token.digest).second);
      MUST(!token.allow.empty() || token.admin || token.metrics);
    }
    for (const auto& problem : file->problems) MUST(is_printable(problem));
  }

  if (!lacks_all(input, {"\0\r", 2})) return;
  std::string assignment = "A=\"";
  for (const char c : input) assignment.append(c == '"' || c == '\\' ? "\\" : "") += c;
  MUST(configuration::read_env_file(file_with(assignment + '"')).value() ==
       string_map{{"A", std::string{input}}});
}

}  // namespace

void check_words(std::string_view input) {
  const auto line = input.substr(0, std::min<std::size_t>(input.find('\n'), 600));
  check_placeholders(line);
  check_credentials(line);
  check_command_line(line);
  if (!input.starts_with('{')) check_files(input);
}

}  // namespace troupe::fuzz
