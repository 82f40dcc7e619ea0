#include "config/values/placeholders.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

/// Keeps the cost linear in a text that is full of unclosed placeholders.
constexpr std::size_t longest_placeholder = 512;

/// From `opening` to the next `}`, with what is between them as its name.
std::optional<placeholder> bracketed(std::string_view text, std::string_view opening,
                                     placeholder::kind what, bool empty_if_unset = false) {
  if (!text.starts_with(opening)) return std::nullopt;
  const auto end = text.substr(0, longest_placeholder).find('}');
  if (end == std::string_view::npos || end == opening.size()) return std::nullopt;
  return placeholder{what, text.substr(0, end + 1),
                     std::string{text.substr(opening.size(), end - opening.size())}, std::nullopt,
                     empty_if_unset};
}

std::optional<placeholder> shell_style(std::string_view text) {
  const auto found = leading_reference(text);
  if (!found) return std::nullopt;
  return placeholder{.text = text.substr(0, found->length),
                     .name = std::string{found->name},
                     .fallback = found->fallback};
}

std::optional<placeholder> without_brackets(std::string_view text) {
  if (!text.starts_with('$')) return std::nullopt;
  std::size_t end = 1;
  while (end < text.size() && (protocol::is_alphanumeric(text[end]) || text[end] == '_')) ++end;
  const auto name = text.substr(1, end - 1);
  if (!is_variable_name(name)) return std::nullopt;
  return placeholder{.text = text.substr(0, end), .name = std::string{name}};
}

/// Those that Cursor and VS Code have in common.
std::optional<placeholder> editor_style(std::string_view text, bool empty_if_unset) {
  using enum placeholder::kind;
  constexpr std::pair<std::string_view, placeholder::kind> fixed[] = {
      {"${workspaceFolder}", project},
      {"${workspaceRoot}", project},
      {"${workspaceFolderBasename}", project_name},
      {"${pathSeparator}", separator},
      {"${/}", separator}};
  for (const auto& [spelling, what] : fixed)
    if (text.starts_with(spelling)) return placeholder{what, text.substr(0, spelling.size())};
  if (constexpr std::string_view home = "${userHome}"; text.starts_with(home))
    return placeholder{variable, text.substr(0, home.size()), "HOME"};
  return bracketed(text, "${env:", variable, empty_if_unset);
}

std::optional<placeholder> vscode_style(std::string_view text) {
  if (auto found = editor_style(text, true)) return found;
  // VS Code keeps the answers to itself.
  if (auto found = bracketed(text, "${input:", placeholder::kind::variable)) {
    for (char& c : found->name) {
      if (protocol::is_lower(c)) c = static_cast<char>(c - 'a' + 'A');
      if (!protocol::is_alphanumeric(c)) c = '_';
    }
    found->name.insert(0, "TROUPE_INPUT_");
    return found;
  }
  for (const std::string_view start :
       {"${config:", "${command:", "${workspaceFolder:", "${file", "${relativeFile", "${cwd}",
        "${execPath}", "${lineNumber}", "${selectedText}"})
    if (text.starts_with(start)) return bracketed(text, "${", placeholder::kind::private_value);
  return std::nullopt;
}

}  // namespace

bool is_other_hosts(value_syntax syntax) {
  return syntax != value_syntax::literal && syntax != value_syntax::troupe &&
         syntax != value_syntax::claude_code;
}

std::optional<placeholder> leading_placeholder(value_syntax syntax, std::string_view text) {
  using enum placeholder::kind;
  if (!text.starts_with(syntax == value_syntax::opencode ? '{' : '$')) return std::nullopt;
  std::optional<placeholder> found;
  switch (syntax) {
    case value_syntax::literal:
      break;
    case value_syntax::troupe:
      return shell_style(text);
    case value_syntax::claude_code:
      found = shell_style(text);
      if (found && found->name == "CLAUDE_PROJECT_DIR") found->what = project;
      break;
    case value_syntax::cursor:
      return editor_style(text, false);
    case value_syntax::vscode:
      return vscode_style(text);
    case value_syntax::windsurf:
      found = bracketed(text, "${env:", variable, true);
      return found ? found : bracketed(text, "${file:", file);
    case value_syntax::cline:
      return bracketed(text, "${env:", variable);
    case value_syntax::gemini:
      found = shell_style(text);
      return found ? found : without_brackets(text);
    case value_syntax::opencode:
      found = bracketed(text, "{env:", variable, true);
      return found ? found : bracketed(text, "{file:", file);
  }
  return found;
}

std::string replace_placeholders(value_syntax syntax, std::string_view text,
                                 const std::function<std::string(const placeholder&)>& value) {
  std::string out;
  while (!text.empty()) {
    std::size_t length = 1;
    if (!is_other_hosts(syntax) && syntax != value_syntax::literal && text.starts_with("$${")) {
      out += "${";
      length = 3;
    } else if (const auto found = leading_placeholder(syntax, text)) {
      out += value(*found);
      length = found->text.size();
    } else {
      out += text.front();
    }
    text.remove_prefix(length);
  }
  return out;
}

bool has_placeholder(value_syntax syntax, std::string_view text) {
  return replace_placeholders(syntax, text, [](const placeholder&) { return ""; }) != text;
}

bool has_placeholder(value_syntax syntax, std::string_view text, placeholder::kind what) {
  bool seen = false;
  replace_placeholders(syntax, text, [&](const placeholder& found) {
    seen = seen || found.what == what;
    return "";
  });
  return seen;
}

std::string file_named(const placeholder& found, const server_config& entry,
                       const string_map& environment) {
  const auto home = environment.find("HOME");
  if (found.name.starts_with("~/") && home != environment.end())
    return home->second + found.name.substr(1);
  return (std::filesystem::path{entry.source}.parent_path() / found.name).lexically_normal();
}

std::vector<std::string> unset_variables(const server_config& entry,
                                         const string_map& environment) {
  std::set<std::string> names;
  const auto examine = [&](std::string_view text, bool counts_bare_names = true) {
    replace_placeholders(entry.syntax, text, [&](const placeholder& found) {
      if (found.what == placeholder::kind::variable && !found.fallback &&
          !environment.contains(found.name) && (counts_bare_names || found.text.ends_with('}')))
        names.insert(found.name);
      return "";
    });
  };
  if (entry.transport == transport_kind::stdio) {
    for (const auto* text : {&entry.command, &entry.cwd, &entry.env_file}) examine(*text);
    for (const auto& word : entry.args) examine(word, false);
    for (const auto& [name, text] : entry.env)
      if (!is_literal_env(entry, name)) examine(text);
  } else {
    for (const auto* text : {&entry.url, &entry.ca_file}) examine(*text);
    for (const auto& [name, text] : entry.headers)
      if (!entry.literal_headers && name != headers_helper_key) examine(text);
    if (const auto& name = entry.bearer_token_variable;
        is_variable_name(name) && !environment.contains(name))
      names.insert(name);
  }
  for (const auto& each : oauth_values) examine(entry.oauth.*each.member);
  return {names.begin(), names.end()};
}

}  // namespace troupe::configuration
