#pragma once

#include <string_view>
#include <vector>

#include "config/formats/formats.hpp"

namespace troupe::configuration {

entry_format troupe_entries();

/// Troupe's own format. An entry with `from` has only an overlay's fields and `imported_from`.
std::vector<server_config> read_troupe_file(const field& root, settings& target);

/// The same in a project, which may be anybody's: it sets nothing but `target`'s two timeouts.
std::vector<server_config> read_troupe_project_file(const field& root, settings& target);

/// For a file that the user named: Claude Code's if it is called `.mcp.json`, else Troupe's.
inline format_reader reader_for(std::string_view path) {
  return path == ".mcp.json" || path.ends_with("/.mcp.json") ? read_claude_code_file
                                                             : read_troupe_file;
}

void read_engines(const field& source, settings& target);
void read_accounts(const field& source, settings& target);
void read_checkpoints(const field& source, settings& target);

/// The fields of Troupe's own format.
field_table<entry_draft> troupe_entry_fields();
field_table<settings> settings_fields();
field_table<reconnect_settings> reconnect_fields();
field_table<limits> limits_fields();
field_table<gateway_settings> gateway_fields();
field_table<oidc_settings> oidc_fields();
field_table<oidc_group> oidc_group_fields();
field_table<engine_settings> engine_fields();
field_table<account_settings> account_fields();
field_table<cluster_settings> cluster_fields();
field_table<checkpoint_settings> checkpoint_fields();

}  // namespace troupe::configuration
