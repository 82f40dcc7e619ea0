#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "config/formats/field.hpp"

namespace troupe::configuration {

constexpr std::string_view servers_key = "mcpServers";
constexpr std::string_view empty_file_warning = "the file is empty, or has only comments";

/// An entry while it is being read, with what else its file says about it.
struct entry_draft : server_config {
  bool has_type = false;
  bool has_url = false;
  bool has_switch = false;
  /// Whether it changes an earlier entry of its name, in place of replacing it.
  bool is_overlay = false;
  /// The project whose record holds it, in a file that has many.
  std::string project;
  /// Why `adopt` must leave it alone; empty if there is no reason.
  std::string obstacle;
  /// A limit that its host puts on it and Troupe cannot. It fails an import, but not `adopt`.
  std::string restriction;
  /// Codex's `env_vars`.
  std::vector<std::string> passed_variables;
  /// The object that has the command, and under which key. Valid as long as the document.
  protocol::json_view holder;
  std::string_view command_key = "command";
};

/// What sets one host's entries apart.
struct entry_format {
  value_syntax syntax;
  field_table<entry_draft> fields;
  /// If set, runs on each entry after its fields have been read and before it is checked.
  void (*finish)(const field&, entry_draft&) = nullptr;
  /// If set, tells a top-level member that is an entry although `looks_like_entry` denies it.
  bool (*is_partial_entry)(const field&) = nullptr;
};

/// Readers of fields that several formats share.
void read_type(const field& source, entry_draft& entry);
void read_command(const field& source, entry_draft& entry);
void read_args(const field& source, entry_draft& entry);
void read_url(const field& source, entry_draft& entry);
void read_headers_helper(const field& source, entry_draft& entry);
void read_enabled(const field& source, entry_draft& entry);
void read_disabled(const field& source, entry_draft& entry);

/// For `finish`, in a host that tries Streamable HTTP and then SSE unless it is told which.
void detect_transport(const field& source, entry_draft& entry);

/// Whether a top-level value is a server that was written without `mcpServers` around it.
bool looks_like_entry(protocol::json_view value);

/// A file's servers, and the rest of its top level.
struct file_entries {
  std::vector<entry_draft> drafts;
  /// The top-level members that are not servers.
  std::vector<field> others;

  std::vector<server_config> servers() const { return {drafts.begin(), drafts.end()}; }
};

entry_draft read_entry(const field& member, const entry_format& format);

/// Appends each member of the object that `parent` has under `key`, if it has one.
void read_entries_under(const field& parent, std::string_view key, const entry_format& format,
                        std::vector<entry_draft>& entries);

/// Reads the servers of a file. What is wrong with one goes into its `problem`.
file_entries read_entries(const field& root, const entry_format& format);

}  // namespace troupe::configuration
