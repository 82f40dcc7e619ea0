#pragma once

#include <string_view>

#include <troupe/settings.hpp>

namespace troupe::configuration {

/// Whether a variable is not withheld although an entry names it or its name is like a
/// credential's. Without it, a server would quietly use another proxy, cluster or account.
bool is_shared_variable(std::string_view name, std::string_view value);

/// Keeps only the variables that belong to no project, such as `HOME` and `PATH`.
string_map basic_variables(string_map environment);

}  // namespace troupe::configuration
