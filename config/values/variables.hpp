#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

struct variable_reference {
  /// Of the whole `${...}`.
  std::size_t length = 0;
  std::string_view name;
  std::optional<std::string_view> fallback;
};

/// The `${NAME}` or `${NAME:-fallback}` that `text` starts with, if it does.
std::optional<variable_reference> leading_reference(std::string_view text);

/// Of the name that `text` starts with, or 0.
std::size_t variable_name_length(std::string_view text);
bool is_variable_name(std::string_view text);

/// Whether `text` has a placeholder such as `${env:NAME}`, which another host would fill in.
bool has_foreign_reference(std::string_view text);

/// Whether `text` is nothing but `$NAME` or `%NAME%`.
bool is_shell_variable(std::string_view text);

/// Whether the entry's policy takes the `env` value of that name as written.
bool is_literal_env(const server_config& entry, std::string_view name);

/// Whether the value `text` stands for the variable of that name. In Troupe's files only a value
/// that equals its key does, which is also how Codex's `env_vars` are kept. In oh-my-pi's any does.
bool passes_variable_on(const server_config& entry, std::string_view key, std::string_view text);

using variable_lookup = std::function<std::optional<std::string>(std::string_view)>;

/// Replaces references; a fallback applies to an unset or empty variable, and `$${` gives `${`.
/// What a variable holds is not expanded again. The error continues a sentence that starts with
/// the field.
result<std::string> expand(std::string_view text, const variable_lookup& lookup);

}  // namespace troupe::configuration
