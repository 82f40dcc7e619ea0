#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apps/troupe/session/entries.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// A JSON array of strings.
std::string strings_json(const std::vector<std::string>& words);

/// One entry with its values as they are given, so a listing must mask them first. In the text,
/// each value is a JSON string, so that none can pass for two or hide another.
std::string entry_text(const server_config& entry, const standing& known, const style& look);
std::string entry_json(const server_config& entry, const standing& known);

/// Reports an edit of `file`, and has the shell's host follow it. `verb` is such as `added`.
void conclude_edit(session& current, const std::string& server, std::string_view verb,
                   const std::string& file);

}  // namespace troupe::cli
