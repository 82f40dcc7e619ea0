#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe::protocol {

/// The `.gitignore` files that apply in one folder, as gitignore(5) describes them.
class ignore_rules {
 public:
  /// Adds a file's rules, which win over the earlier ones. `folder_length` is how much of each
  /// later path is the file's own folder, with its slash.
  void add(std::string_view content, std::size_t folder_length);

  std::size_t size() const { return rules_.size(); }
  /// Drops the rules that were added since `size` gave `count`.
  void truncate(std::size_t count) { rules_.resize(count); }

  bool ignores(std::string_view path, bool is_folder) const;

 private:
  struct rule {
    /// The pattern's parts between slashes.
    std::vector<std::string> segments;
    /// What a match must begin with, end with and have somewhere. These rule out most paths.
    std::string prefix;
    std::string inner;
    std::string suffix;
    std::size_t folder_length = 0;
    bool is_anchored = false;
    bool is_negated = false;
    bool only_folders = false;
  };

  std::vector<rule> rules_;
};

}  // namespace troupe::protocol
