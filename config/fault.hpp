#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <troupe/config.hpp>

namespace troupe::configuration {

/// What is wrong with one field of an entry.
struct entry_fault {
  /// The field as a file spells it; empty for the entry as a whole.
  std::string_view key;
  /// Continues a sentence that starts with the field or the entry. Quotes no value.
  std::string what;
};

/// The first thing that is wrong with an entry's values, as far as can be told unresolved.
std::optional<entry_fault> find_fault(const server_config& entry);

/// The fault as a sentence.
std::string describe(const entry_fault& found);

}  // namespace troupe::configuration
