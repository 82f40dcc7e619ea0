#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "config/formats/entries.hpp"

namespace troupe::configuration {

/// One reader for each format. It returns the file's servers and applies the file's settings to
/// `target`. A fault outside any entry fails `root`.
using format_reader = std::vector<server_config> (*)(const field& root, settings& target);

/// Troupe's own format.
std::vector<server_config> read_troupe_file(const field& root, settings& target);

/// The same in a project, which may be anybody's: it sets nothing but `target`'s two timeouts.
std::vector<server_config> read_troupe_project_file(const field& root, settings& target);

/// Claude Code's `.mcp.json`, which has no settings.
std::vector<server_config> read_claude_code_file(const field& root, settings& target);

/// For a file that the user named: Claude Code's if it is called `.mcp.json`, else Troupe's.
inline format_reader reader_for(std::string_view path) {
  return path == ".mcp.json" || path.ends_with("/.mcp.json") ? read_claude_code_file
                                                             : read_troupe_file;
}

/// An entry's `oauth`, in Troupe's format and in Claude Code's.
void read_oauth(const field& source, entry_draft& entry);
void read_claude_code_oauth(const field& source, entry_draft& entry);

void read_engines(const field& source, settings& target);
void read_accounts(const field& source, settings& target);

/// The same as Codex, OpenCode 2 and Zed spell it, and rows for yet other spellings.
void read_snake_case_oauth(const field& source, entry_draft& entry);
void read_callback_port(const field& source, oauth_config& target);
void read_scopes(const field& source, oauth_config& target);

entry_format claude_code_entries();

/// The fields of Troupe's own format.
field_table<entry_draft> troupe_entry_fields();
field_table<oauth_config> oauth_fields();
field_table<settings> settings_fields();
field_table<reconnect_settings> reconnect_fields();
field_table<limits> limits_fields();
field_table<gateway_settings> gateway_fields();
field_table<engine_settings> engine_fields();
field_table<account_settings> account_fields();
field_table<cluster_settings> cluster_fields();

}  // namespace troupe::configuration
