#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "config/formats/entries.hpp"

namespace troupe::configuration {

/// One reader for each format. It returns the file's servers and applies the file's settings to
/// `target`. A fault outside any entry fails `root`.
using format_reader = std::vector<server_config> (*)(const field& root, settings& target);

/// Claude Code's `.mcp.json`, which has no settings.
std::vector<server_config> read_claude_code_file(const field& root, settings& target);

/// An entry's `oauth`, in Troupe's format and in Claude Code's.
void read_oauth(const field& source, entry_draft& entry);
void read_claude_code_oauth(const field& source, entry_draft& entry);

field_table<oauth_config> oauth_fields();

/// `oauth` as OpenCode 2 and Zed spell it, and rows for yet other spellings.
void read_snake_case_oauth(const field& source, entry_draft& entry);
void read_callback_port(const field& source, oauth_config& target);
void read_scopes(const field& source, oauth_config& target);

entry_format claude_code_entries();

}  // namespace troupe::configuration
