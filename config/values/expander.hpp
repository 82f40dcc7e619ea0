#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

#include "config/secrets/secret_set.hpp"
#include "config/values/context.hpp"
#include "config/values/placeholders.hpp"

namespace troupe::configuration {

/// Gives what a command printed, if that is known.
using command_output = std::function<std::optional<std::string>(const std::string&)>;

/// Fills in one entry's values by the rules of its syntax. It goes on after a failure, with empty
/// values, and keeps the first. A `key` names the field for that message.
class value_expander {
 public:
  value_expander(const server_config& entry, const resolve_context& context, command_output output,
                 secret_set& secrets)
      : entry_(entry), context_(context), output_(std::move(output)), secrets_(secrets) {}

  /// A value of `env` or `headers`; none if it is to be left out.
  std::optional<std::string> named_value(const std::string& map, const std::string& name,
                                         const std::string& text, bool literal);
  /// The headers that the entry's helper prints for a server at `url`.
  string_map helper_headers(const std::string& url);
  std::string project_path(const std::string& key, const std::string& text);
  std::string path(const std::string& key, const std::string& text);
  std::string expanded(const std::string& key, std::string_view text);
  std::optional<std::string> variable(std::string_view name);

  /// A variable that is no secret as a whole.
  std::optional<std::string> peek(std::string_view name) const;
  void fail(const std::string& key, const std::string& what);

  const std::optional<error>& failure() const { return failure_; }

 private:
  std::string printed(const std::string& key, const std::string& command);
  std::string filled(const std::string& key, const placeholder& found);
  std::string filled_variable(const std::string& key, const placeholder& found);
  std::string file_text(const std::string& key, const std::string& file);

  const server_config& entry_;
  const resolve_context& context_;
  command_output output_;
  secret_set& secrets_;
  std::optional<error> failure_;
};

}  // namespace troupe::configuration
