#pragma once

#include <string>
#include <vector>

#include "protocol/web/access_list.hpp"
#include "services/web/web_service.hpp"

namespace troupe::web {

/// A project that has been opened in the workspace.
struct saved_project {
  std::string path;
  /// See `open_request::demo_home`.
  std::string demo_home;
  /// Of the variables that `troupe web` last had there. The variables themselves are not stored.
  std::string environment_digest;
};

/// What the workspace keeps from one daemon to the next. It holds no secret.
struct saved_state {
  access_list access;
  /// The most recently opened is first.
  std::vector<saved_project> projects;
  listen_options listen;
  bool is_serving = false;
};

/// The file `web.json` beside the store, and what it holds. Both members that use the file block.
class saved_state_file {
 public:
  explicit saved_state_file(const std::string& store) : path_(path_beside(store)) {}
  static std::string path_beside(const std::string& store);

  const saved_state& current() const { return current_; }

  /// Does nothing once it has succeeded. A file that cannot be read is never replaced.
  result<void> load();
  /// On failure `current` stays as it was.
  result<void> save(saved_state next);
  /// For a change that takes rights away. It applies even if it cannot be written.
  result<void> enforce(const saved_state& next);

 private:
  const std::string path_;
  bool is_loaded_ = false;
  saved_state current_;
};

}  // namespace troupe::web
