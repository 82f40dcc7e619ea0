#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "config/formats/entries.hpp"
#include "config/hosts/server_lists.hpp"

/// The programs whose configuration Troupe can read: where each keeps it, and by which rules.
namespace troupe::configuration {

/// What a file says about servers by their name, whichever of its host's files defines them.
using entry_policy = std::function<void(server_config&, std::vector<std::string>& warnings)>;

/// What one of a host's files says about servers.
struct host_contents {
  /// Of several with one name the last counts.
  std::vector<entry_draft> entries;
  std::vector<entry_policy> policies;
  server_access_lists lists;
};

/// A fault outside any entry fails `root`. Where a file has records of many projects, an empty
/// `project_dir` stands for all of them.
using host_reader = host_contents (*)(const field& root, const std::string& project_dir);

enum class file_owner : std::uint8_t { user, project, administrator };

/// A path at which a host looks for a file.
struct host_location {
  std::string path;
  file_owner owner = file_owner::user;
  /// For a file that only has rules about the servers of the others.
  host_reader reader = nullptr;
  /// Whether it takes the place of all the others, if it exists.
  bool is_exclusive = false;
};

/// All that decides where a host's files are.
struct discovery_context {
  /// Absolute.
  std::string project_dir;
  const string_map& environment;
  std::string system_dir = "/etc";
};

/// One row of the table of hosts: where its files are, and how to read them.
struct host_format {
  /// Its name on the command line, and its name in messages.
  std::string_view name;
  std::string_view title;
  host_reader read;
  /// Lists the host's files, whether or not they exist. Later ones win over earlier ones.
  std::vector<host_location> (*locate)(const discovery_context&);

  bool is_troupe() const { return name == "troupe"; }
  result<document> parse(std::string bytes, const std::string& path) const;
};

std::span<const host_format> all_hosts();

/// Null if there is none of that name.
const host_format* find_host(std::string_view name);

/// Each once, in order. `all` stands for every host but Troupe. Fails with `usage`.
result<std::vector<const host_format*>> hosts_named(const std::vector<std::string>& names);

struct recognised_file {
  const host_format* host;
  document file;
};

/// Whose file this is, by its path or else by its shape. Troupe's, if nothing says otherwise.
result<recognised_file> recognise(std::string bytes, const std::string& path);

/// The host of a file that exists and is not in a format that Troupe edits; otherwise null.
const host_format* foreign_host_of(const std::string& path);

}  // namespace troupe::configuration
