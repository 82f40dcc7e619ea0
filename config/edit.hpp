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

/// Switches a server that another file defines. The file gets an entry with only the switch if it
/// has none of that name, and such an entry goes again when the server is switched on.
result<void> set_overlay_enabled(const std::string& path, const std::string& name, bool enabled);

}  // namespace troupe::configuration
