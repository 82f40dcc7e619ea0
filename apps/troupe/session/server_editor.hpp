#pragma once

#include <functional>
#include <string>

#include "apps/troupe/session/configured_servers.hpp"

namespace troupe::cli {

/// Removes and switches servers in their files, for the commands and for the browser. Each member
/// blocks, and gives the file that it has edited.
struct server_editor {
  result<std::string> remove(const std::string& name) const;
  result<std::string> set_enabled(const std::string& name, bool enabled) const;

  std::function<result<configured_servers>()> read;
  /// Does what `host::trust` does.
  std::function<result<void>(const server_config&)> trust;
  std::function<void(const std::string&)> warn;
};

/// The entry of that name as its file has it, without what overlays change.
result<server_config> written_entry(const configured_servers& known, const std::string& name);

/// The file for a new entry: `user`, `project` or `shared`.
result<std::string> file_called(const std::string& choice, const std::string& project_dir,
                                const string_map& environment);

}  // namespace troupe::cli
