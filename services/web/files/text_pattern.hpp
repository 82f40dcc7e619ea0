#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::web {

/// What the search looks for. Its texts must be valid UTF-8. It throws `bad_result`, and is for one
/// thread.
class text_pattern {
 public:
  struct options {
    bool is_regex = false;
    bool matches_case = false;
    bool is_whole_word = false;
  };

  struct span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  text_pattern(const std::string& query, options how);

  /// The first match at or after `from`. None is empty.
  std::optional<span> find(std::string_view text, std::size_t from) const;
  /// With a regular expression, `$1` in the replacement is the first group.
  std::string replace_all(std::string_view text, std::string_view replacement) const;

 private:
  struct compiled;
  std::shared_ptr<compiled> compiled_;
  bool is_regex_;
};

}  // namespace troupe::web
