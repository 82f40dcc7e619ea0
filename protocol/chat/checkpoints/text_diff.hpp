#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "protocol/chat/checkpoints/snapshot.hpp"

namespace troupe::protocol {

/// The hunks of a unified diff, with three lines of context. Texts that differ in more than 2,000
/// lines get a correct diff that is not the shortest.
std::string unified_diff(std::string_view before, std::string_view after);

/// The path itself, or in Git's quotes if it has a quote, a control character or invalid UTF-8.
std::string quoted_path(std::string_view path);

/// The change of a file or a link as `git diff` writes it. `load` gives a blob's content.
std::string patch_for(const path_change& change,
                      const std::function<std::string(const object_id&)>& load);

}  // namespace troupe::protocol
