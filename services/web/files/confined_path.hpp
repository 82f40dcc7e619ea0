#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/chat/checkpoints/ignore_rules.hpp"
#include "services/web/page_request.hpp"

namespace troupe::web {

/// A path with no link among its folders, which lies inside `root`.
struct confined_path {
  std::string root;
  /// Empty for the root itself.
  std::string relative;

  std::string absolute() const { return root + (root.ends_with('/') ? "" : "/") + relative; }
};

/// Whether a link at the end of a path is what is meant, as for deleting it.
enum class last_link : std::uint8_t { follow, keep };

/// Fails unless `relative` stays inside `root`. With `keep`, it cannot be the root. Blocks, and
/// throws `bad_result`, as the functions below do.
confined_path confine(const std::string& root, const std::string& relative, last_link last);

/// The ignore rules for what is in a folder.
struct folder_ignore_rules {
  explicit folder_ignore_rules(const confined_path& folder);
  bool ignores(const std::string& name, bool is_folder) const;

 private:
  std::string folder_;
  protocol::ignore_rules rules_;
  bool is_folder_ignored_ = false;
};

/// Throws for `errno`, with a message such as `"a.txt" cannot be read: ...`.
[[noreturn]] void refuse_for_errno(const std::string& path, std::string_view action);

}  // namespace troupe::web
