#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "config/policy/select.hpp"

namespace troupe::cli {

class command_context;

/// Whether an entry is trusted, and what a review of it should show.
struct trust_status {
  bool trusted = true;
  /// For an untrusted entry: where it would run by default, and the file of the trusted entry that
  /// it would take the place of, if any.
  std::string project_dir;
  std::string shadows;
  /// Why it is not trusted, unless it only awaits review.
  std::string distrust;
};

/// Every entry of the configuration's files, and which of them are trusted. A host shows only one
/// entry for each name. Starts and resolves nothing.
class configured_servers {
 public:
  static result<configured_servers> read(const command_context& current);
  /// Trust is read from `store`, or by default from the one that the configuration's variables
  /// name.
  static result<configured_servers> of(result<config> loaded, const std::string& store = {});

  const config& configuration() const { return config_; }
  trust_status trust_status_of(const server_config& entry) const;

  /// The entry that each name refers to now, sorted by name.
  std::vector<server_config> in_effect() const;
  /// The same for one name. Fails with `unknown_server`.
  result<server_config> in_effect(const std::string& name) const;

  /// The same with their trust and their launch policy.
  const std::vector<configuration::selected_server>& selected() const { return selected_; }
  /// The path of the project's code that one of the user's entries would run. Empty if there is
  /// none, or the folder is trusted.
  std::string code_needed_by(const server_config& entry) const;
  /// Whether the name of one of the user's entries still belongs to the project.
  bool is_name_reserved(const server_config& entry) const;
  bool trusts_folder() const;

  /// The project's entries that would come into effect if they were trusted.
  std::vector<server_config> untrusted() const;
  /// Those of them that `in_effect` lacks, because a trusted entry has their name.
  std::vector<server_config> hidden() const;

 private:
  bool is_trusted(const server_config& entry) const;
  /// Null unless the entry is in effect.
  const configuration::selected_server* selection_of(const server_config& entry) const;

  config config_;
  configuration::fingerprint_set trusted_;
  configuration::project_code_scan code_scan_;
  std::vector<configuration::selected_server> selected_;
  std::map<std::string, std::set<std::string>> trusted_names_;
  /// By name, the file of the last trusted entry.
  string_map trusted_sources_;
};

}  // namespace troupe::cli
