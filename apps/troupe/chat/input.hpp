#pragma once

#include <string>
#include <vector>

#include <troupe/chat.hpp>

namespace troupe::cli {

class command_context;

/// The whole of a file that the user named, or of stdin for `-`.
result<std::string> read_input(command_context& current, const std::string& path);

/// Whether stdin is a pipe or a file with something left in it.
bool has_unread_input();

/// Each file's type is told by its content, not its name.
result<std::vector<attachment>> read_attachments(command_context& current,
                                                 const std::vector<std::string>& paths);

}  // namespace troupe::cli
