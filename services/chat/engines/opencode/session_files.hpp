#pragma once

#include <string>

namespace troupe::services {

/// Deletes a session and those of its sub-agents from OpenCode's database and files, as
/// `engine_definition::delete_session` describes.
bool delete_opencode_session(const std::string& account_dir, const std::string& session);

}  // namespace troupe::services
