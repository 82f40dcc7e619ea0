#pragma once

// JSON values as JSON Schema sees them.

#include <optional>
#include <string>
#include <string_view>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Unlike `json_view::number`, also for one that is too large or too small for a `double`.
std::optional<double> nearest_number(json_view value);

/// Whether `value` is of the type with that name. 1.0 is an integer.
bool has_type(json_view value, std::string_view name);

/// The same text for equal values, whatever their order of keys, escapes and spelling of numbers.
std::string canonical_text(json_view value);

}  // namespace troupe::protocol
