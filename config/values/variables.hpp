#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

struct reference {
  /// Of the whole `${...}`.
  std::size_t length = 0;
  std::string_view name;
  std::optional<std::string_view> fallback;
};

/// The `${NAME}` or `${NAME:-fallback}` that `text` starts with, if it does.
std::optional<reference> leading_reference(std::string_view text);

bool is_variable_name(std::string_view text);

/// Whether `text` has a placeholder such as `${env:NAME}`, which another host would fill in.
bool has_foreign_reference(std::string_view text);

/// Whether `text` is nothing but `$NAME` or `%NAME%`.
bool is_shell_variable(std::string_view text);

/// Whether the entry's policy takes the `env` value of that name as written.
bool is_literal_env(const server_config& entry, std::string_view name);

using variable_lookup = std::function<std::optional<std::string>(std::string_view)>;

/// Replaces references; a fallback applies to an unset or empty variable, and `$${` gives `${`.
/// What a variable holds is not expanded again. The error continues a sentence that starts with
/// the field.
result<std::string> expand(std::string_view text, const variable_lookup& lookup);

}  // namespace troupe::configuration
