#include "protocol/lifecycle/error_context.hpp"

#include <algorithm>
#include <cctype>

#include "protocol/text/text.hpp"

namespace troupe::protocol {

std::string shell_word(const std::string& name) {
  const bool plain = std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '/';
  });
  if (plain) return name;
  std::string word = "'";
  for (const char c : name) word += c == '\'' ? std::string{"'\\''"} : std::string{c};
  return word + "'";
}

std::string with_stderr(std::string message, std::string_view diagnostics) {
  constexpr std::size_t shown = 4096;
  diagnostics = trim(diagnostics.substr(diagnostics.size() - std::min(diagnostics.size(), shown)));
  if (diagnostics.empty()) return message;
  message += "\nits stderr ended with:\n  ";
  for (const char c : escape_text(diagnostics)) {
    message += c;
    if (c == '\n') message += "  ";
  }
  return message;
}

error suspension(const std::string& reason, const error& last_failure) {
  return {errc::suspended, "suspended after " + reason + "\nlast failure: " + last_failure.message};
}

error attribute(error failure, std::string_view server, std::string_view source) {
  const auto name = escape_line(server);
  auto& text = failure.message;
  const auto first_line_end = std::min(text.find('\n'), text.size());
  const auto code = failure.code;
  if (!source.empty() && text.find(source) == std::string::npos)
    text.insert(first_line_end, "\nconfigured in " + escape_line(source));
  if (code == errc::suspended)
    text.insert(first_line_end, "; once it is mended, run: troupe reconnect " + shell_word(name));
  if (code == errc::needs_auth && text.find("troupe login") == std::string::npos)
    text.insert(first_line_end, "; run: troupe login " + shell_word(name));
  // The folder's remedy needs no name, and so works whichever files the server came from.
  if (code == errc::untrusted && text.find("in this folder") != std::string::npos)
    text.insert(first_line_end, "; to allow that: troupe trust --folder");
  else if (code == errc::untrusted && text.find("`troupe ") == std::string::npos &&
           text.find("troupe trust") == std::string::npos)
    text.insert(first_line_end, "; to see what it would run: troupe trust " + shell_word(name));
  text.insert(0, "server \"" + name + "\": ");
  return failure;
}

}  // namespace troupe::protocol
