#pragma once

#include <string>
#include <string_view>

namespace troupe::web {

// None of these replaces anything, and `to` appears whole or not at all. They make missing folders,
// follow no link at the end of a path, block, and throw `bad_result`.

void create_file(const std::string& to, std::string_view content);
void copy_path(const std::string& from, const std::string& to);
void move_path(const std::string& from, const std::string& to);

/// True for a link that leads nowhere too.
bool path_exists(const std::string& path);

}  // namespace troupe::web
