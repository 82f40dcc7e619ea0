#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace troupe::bench {

/// Where each flag's value goes. A `bool` takes no value, and numbers may not be negative.
using flag_table = std::map<std::string_view, std::variant<bool*, long*, double*, std::string*>>;

/// Reads `argv` and returns the words after `--`. Throws `std::invalid_argument`.
std::vector<std::string> parse_flags(char** argv, const flag_table& flags);

}  // namespace troupe::bench
