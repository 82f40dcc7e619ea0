#pragma once

#include <string>

#include <troupe/config.hpp>

/// Edits of one file. They keep its comments, order, indentation, line ends, encoding and mode,
/// follow symbolic links, are atomic, and are serialised by a lock. They block. A file that cannot
/// be read fails with `config`; after any failure the file is as it was.
namespace troupe::configuration {

/// Writes the values as they are, to be read by the file's rules whatever `entry.syntax` says.
/// Creates a missing file with mode 0600. Fails with `usage` if the name is taken, the entry is
/// invalid or the file's format cannot hold it.
result<void> add_entry(const std::string& path, const server_config& entry);

/// Each fails with `unknown_server` if the file has no such entry.
result<void> remove_entry(const std::string& path, const std::string& name);
result<void> set_enabled(const std::string& path, const std::string& name, bool enabled);

/// The entry as its file has it, in strict JSON.
result<json_text> read_entry(const std::string& path, const std::string& name);

/// Makes the entry equal to `object`, and leaves its members alone where they are equal already.
/// `expected` is what `read_entry` gave, or empty for a new entry. Fails with `usage` if the file
/// has something else by now, or if the entry is invalid.
result<void> put_entry(const std::string& path, const std::string& name, const json_text& object,
                       const json_text& expected);

/// Sets a member at the top of a file in Troupe's format. Empty `json` removes it.
result<void> set_setting(const std::string& path, const std::string& key, const std::string& json);

/// Switches a server that another file defines. The file gets an entry with only the switch if it
/// has none of that name, and such an entry goes again when the server is switched on.
result<void> set_overlay_enabled(const std::string& path, const std::string& name, bool enabled);

}  // namespace troupe::configuration
