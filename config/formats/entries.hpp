#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "config/formats/field.hpp"

namespace troupe::configuration {

constexpr std::string_view servers_key = "mcpServers";

/// An entry while it is being read.
struct entry_draft : server_config {
  bool has_type = false;
  bool has_url = false;
};

/// What sets one host's entries apart.
struct entry_format {
  value_syntax syntax;
  field_table<entry_draft> fields;
  /// If set, has the last word on each entry before it is checked.
  void (*finish)(const field&, entry_draft&) = nullptr;
};

/// Rows that the formats share.
void read_type(const field& source, entry_draft& entry);
void read_command(const field& source, entry_draft& entry);
void read_args(const field& source, entry_draft& entry);
void read_url(const field& source, entry_draft& entry);
void read_enabled(const field& source, entry_draft& entry);
void read_disabled(const field& source, entry_draft& entry);

/// Whether a top-level value is a server that was written without `mcpServers` around it.
bool looks_like_entry(protocol::json_view value);

struct file_entries {
  std::vector<server_config> servers;
  /// The top-level members that are not servers.
  std::vector<field> others;
};

/// Reads the servers of a file. What is wrong with one goes into its `problem`.
file_entries read_entries(const field& root, const entry_format& format);

}  // namespace troupe::configuration
