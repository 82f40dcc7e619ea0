#include "config/values/variables.hpp"

#include <algorithm>
#include <array>

#include "config/failure.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

constexpr std::size_t max_fallback_depth = 16;
constexpr std::array<std::string_view, 4> foreign_openings{
    "${env:", "${input:", "${file:", "${user_config."};

result<std::string> expand(std::string_view text, const variable_lookup& lookup,
                           std::size_t depth) {
  if (depth > max_fallback_depth) return config_error("nests its defaults too deeply");
  std::string out;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      out += "${";
      text.remove_prefix(3);
    } else if (const auto found = leading_reference(text)) {
      auto value = lookup(found->name);
      if (found->fallback && (!value || value->empty())) {
        auto fallback = expand(*found->fallback, lookup, depth + 1);
        if (!fallback) return fallback;
        value = std::move(*fallback);
      }
      if (!value)
        return config_error("needs the variable " + std::string{found->name} +
                            ", which is not set");
      out += *value;
      text.remove_prefix(found->length);
    } else {
      for (const auto opening : foreign_openings)
        if (text.starts_with(opening))
          return config_error("has another host's placeholder " + std::string{opening} +
                              "...}; write ${NAME}");
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace

std::size_t variable_name_length(std::string_view text) {
  if (text.empty() || protocol::is_digit(text.front())) return 0;
  return std::ranges::find_if_not(text,
                                  [](char c) { return protocol::is_alphanumeric(c) || c == '_'; }) -
         text.begin();
}

std::optional<variable_reference> leading_reference(std::string_view text) {
  if (!text.starts_with("${")) return std::nullopt;
  const auto name = text.substr(2, variable_name_length(text.substr(2)));
  const auto rest = text.substr(2 + name.size());
  if (name.empty()) return std::nullopt;
  if (rest.starts_with('}')) return variable_reference{name.size() + 3, name};
  if (!rest.starts_with(":-")) return std::nullopt;
  // The bound keeps the cost linear in a text that is full of unclosed references.
  std::size_t open = 1;
  for (std::size_t at = 2; at < rest.size() && open <= 2 * max_fallback_depth; ++at) {
    if (rest[at] == '{') ++open;
    if (rest[at] == '}' && --open == 0)
      return variable_reference{name.size() + 3 + at, name, rest.substr(2, at - 2)};
  }
  return std::nullopt;
}

bool is_variable_name(std::string_view text) {
  return !text.empty() && variable_name_length(text) == text.size();
}

bool has_foreign_reference(std::string_view text) {
  // Without its dollar sign, the opening is OpenCode's.
  return std::ranges::any_of(foreign_openings, [&](std::string_view opening) {
    return text.find(opening.substr(1)) != std::string_view::npos;
  });
}

bool is_shell_variable(std::string_view text) {
  if (text.starts_with('$')) return is_variable_name(text.substr(1));
  return text.starts_with('%') && text.ends_with('%') &&
         is_variable_name(text.substr(1, text.size() - 2));
}

bool is_literal_env(const server_config& entry, std::string_view name) {
  return entry.literal_env || std::ranges::count(entry.literal_env_keys, name) > 0;
}

bool passes_variable_on(const server_config& entry, std::string_view key, std::string_view text) {
  const bool is_literal = entry.transport == transport_kind::stdio && is_literal_env(entry, key);
  if (!is_variable_name(text) || is_literal) return false;
  if (entry.imported_from == "omp") return true;
  return text == key && (entry.syntax == value_syntax::troupe || entry.imported_from == "codex");
}

result<std::string> expand(std::string_view text, const variable_lookup& lookup) {
  return expand(text, lookup, 0);
}

}  // namespace troupe::configuration
