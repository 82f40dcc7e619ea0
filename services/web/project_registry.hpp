#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "services/web/saved_state.hpp"

namespace troupe::web {

/// A project, and the variables that its chats, servers and terminals get.
struct project_context {
  std::string path;
  string_map environment;
  bool is_demo = false;
  /// Whether it had the variables of a `troupe web` until the daemon was restarted.
  bool has_lost_variables = false;

  load_options sources() const { return {.project_dir = path, .environment = environment}; }
};

/// Knows the workspace's projects. A shell's variables go only to the project in which that shell
/// ran `troupe web`. Lives on the reactor's thread.
class project_registry {
 public:
  project_registry(saved_state_file& state, const string_map& daemons)
      : state_(state), daemons_(daemons), latest_(daemons) {}

  /// Puts the project first in `next`, and gives its real path. An empty `environment` leaves it
  /// the variables that it has.
  result<std::string> add(saved_state& next, const std::string& path, const string_map& environment,
                          const std::string& demo_home);
  /// A project that has chats is known too.
  void note_chats_in(const std::string& path) { with_chats_.insert(path); }

  /// Fails with `denied` unless that person may open it.
  result<project_context> open(const std::string& path, const person& who) const;

 private:
  saved_state_file& state_;
  const string_map& daemons_;
  /// Of the last `troupe web` anywhere.
  string_map latest_;
  std::map<std::string, string_map> environments_;
  std::set<std::string> with_chats_;
};

/// Equal for environments that differ only in which terminal or session they come from.
std::string digest_of_environment(const string_map& environment);

}  // namespace troupe::web
