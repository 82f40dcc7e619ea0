#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "protocol/launch.hpp"

namespace troupe::configuration {

struct resolve_context {
  /// Absolute.
  std::string project_dir;
  /// What the child inherits, and where variables are looked up.
  const string_map& environment;
  /// If set, is asked for a variable before `environment`.
  std::function<std::optional<std::string>(std::string_view)> lookup;
};

/// The shell commands, without their `!`, whose output `resolve` needs for this entry.
result<std::vector<std::string>> commands_needed(const server_config& entry,
                                                 const resolve_context& context);

/// Fills in an entry's variables by the rules of its `syntax`, and reads its `env_file`.
/// `outputs` maps each of `commands_needed` to what it printed. Fails with `config`, naming the
/// variable or field but never a value.
result<protocol::launch> resolve(const server_config& entry, const resolve_context& context,
                                 const string_map& outputs);

}  // namespace troupe::configuration
