#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

struct resolve_context {
  /// Absolute.
  std::string project_dir;
  /// What the child inherits, and where variables are looked up.
  const string_map& environment;
  /// If set, is asked for a variable before `environment`.
  std::function<std::optional<std::string>(std::string_view)> lookup;
};

}  // namespace troupe::configuration
