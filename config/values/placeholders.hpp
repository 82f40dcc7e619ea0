#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

/// What each host fills in before it starts a server.
namespace troupe::configuration {

/// A placeholder in another host's syntax, such as `${env:NAME}`.
struct placeholder {
  enum class kind : std::uint8_t {
    variable,
    file,
    project,
    project_name,
    separator,
    /// Something that only the host knows, such as the open file.
    private_value,
  };

  kind what = kind::variable;
  /// As written, with its brackets.
  std::string_view text;
  /// Of the variable, or the path of the file.
  std::string name;
  std::optional<std::string_view> fallback;
  /// Whether the host puts nothing in the place of an unset variable.
  bool empty_if_unset = false;
};

/// Whether `replace_placeholders` is all there is to a syntax. Troupe's and Claude Code's have
/// `expand`, which also knows nested defaults.
bool is_other_hosts(value_syntax syntax);

/// The placeholder that `text` starts with, if it does.
std::optional<placeholder> leading_placeholder(value_syntax syntax, std::string_view text);

/// What `value` returns is not searched again.
std::string replace_placeholders(value_syntax syntax, std::string_view text,
                                 const std::function<std::string(const placeholder&)>& value);

bool has_placeholder(value_syntax syntax, std::string_view text);
bool has_placeholder(value_syntax syntax, std::string_view text, placeholder::kind what);

/// The file that a placeholder in `entry` names.
std::string file_named(const placeholder& found, const server_config& entry,
                       const string_map& environment);

/// The variables without a default that the entry uses and `environment` lacks, sorted.
std::vector<std::string> unset_variables(const server_config& entry, const string_map& environment);

}  // namespace troupe::configuration
