#pragma once

#include <regex>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// A schema's regular expression. It matches characters, not bytes, and never backtracks.
class schema_pattern {
 public:
  /// Throws `std::invalid_argument` if it is wrong, or has what cannot be matched so.
  explicit schema_pattern(std::string source);

  bool is_found_in(std::string_view text) const;
  const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::wregex regex_;
  std::regex_constants::match_flag_type search_flags_ = std::regex_constants::match_default;
};

}  // namespace troupe::protocol
