#pragma once

#include <string>
#include <string_view>

#include "apps/troupe/session/session.hpp"

namespace troupe::cli::commands {

/// Reports an edit of `file`, and has the shell's host follow it. `verb` is such as `added`.
void report_edit(session& current, const std::string& server, std::string_view verb,
                 const std::string& file);

}  // namespace troupe::cli::commands
