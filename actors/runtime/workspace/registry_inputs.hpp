#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "actors/runtime/values.hpp"
#include "config/policy/select.hpp"

namespace troupe::actors {

/// What the file system said about one entry when its configuration was loaded.
struct entry_probe {
  /// A digest of its `env_file`, and the identity of its `cwd`. Each is empty if it has none.
  std::string env_file;
  std::string cwd;
  /// See `configuration::roots_for`.
  json_text default_roots;
};

/// What the file system said about a whole configuration.
struct disk_probe {
  /// See `configuration::folder_identity`.
  std::string project;
  /// By the content hash of each entry.
  std::map<std::string, entry_probe> entries;
};

/// The host has removed the entry with this content hash.
struct server_removal {
  std::string content;
  bool tombstone = false;
};

/// The host has answered an auth challenge with `entry`, in place of the one with this content
/// hash.
struct entry_renewal {
  std::string content;
  server_config entry;
};

/// All that decides what a workspace's names mean. A child workspace gets a copy from its parent.
struct registry_inputs {
  shared<config> configuration;
  shared<settings> rules;
  shared<string_map> environment;
  shared<disk_probe> disk;
  std::map<std::string, configuration::selected_server> configured;
  std::map<std::string, configuration::selected_server> own;
  configuration::launch_policy own_policy;
  std::map<std::string, server_removal> removals;
  std::map<std::string, entry_renewal> renewals;
  /// How often the host has disconnected each server, and how often it has reloaded.
  std::map<std::string, std::uint64_t> disconnects;
  std::uint64_t reloads = 0;
  /// Whether a server that is added starts by itself.
  bool starts_servers = false;
};

}  // namespace troupe::actors
