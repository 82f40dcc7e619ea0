#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::configuration {

/// Collects the values that a server's messages must not show.
class secret_set {
 public:
  /// A value that was kept out of the configuration file: secret unless it is harmless.
  void add_fetched(std::string_view name, std::string_view value);
  /// What a `!command` printed.
  void add_output(std::string_view value);
  /// Any other variable or header: secret if its name or its content suggests so.
  void add_named(std::string_view name, std::string_view value);
  /// The result of `find_credentials`.
  void add_parts(const std::vector<std::string_view>& parts);

  std::vector<std::string> values() const { return {values_.begin(), values_.end()}; }

 private:
  std::set<std::string> values_;
};

}  // namespace troupe::configuration
