#pragma once

#include <string>
#include <vector>

#include "apps/troupe/session/configured_servers.hpp"
#include "apps/troupe/terminal/style.hpp"

namespace troupe::cli {

/// What a person is shown before they trust anything, and what is trusted if they agree.
struct trust_review {
  std::string text;
  /// For `host::trust`.
  std::vector<server_config> grants;
  /// The servers that were shown, in JSON.
  std::vector<std::string> servers;
  bool has_folder = false;
  /// Whether the folder would have been in it, but for `only_project_entries`.
  bool leaves_folder_out = false;
  /// About the entries that cannot be trusted.
  std::vector<std::string> warnings;

  void show(const server_config& entry, const trust_status& known, const style& theme);
  /// Such as `2 servers and the folder`.
  std::string subject() const;
};

struct review_options {
  /// Default: all that waits, unless `asks_for_folder`.
  std::vector<std::string> names;
  bool asks_for_folder = false;
  bool only_project_entries = false;
};

/// Blocks.
result<trust_review> review_trust(const configured_servers& known, const review_options& asked,
                                  const style& theme);

}  // namespace troupe::cli
