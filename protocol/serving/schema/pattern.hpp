#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// A JSON Schema's regular expression, with the meaning that ECMA-262 gives it under the `u` flag.
/// Thread-safe.
class schema_pattern {
 public:
  /// Throws `std::invalid_argument` if `source` is not a valid pattern.
  explicit schema_pattern(std::string source);

  /// Whether the pattern matches anywhere in `text`. No value if the search ran into its limit,
  /// which grows in proportion to the length of `text`.
  std::optional<bool> is_found_in(std::string_view text) const;

  const std::string& source() const { return source_; }

 private:
  std::string source_;
  /// A `pcre2_code`.
  std::shared_ptr<const void> compiled_;
};

}  // namespace troupe::protocol
