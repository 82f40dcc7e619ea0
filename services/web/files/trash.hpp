#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "services/web/files/confined_path.hpp"

namespace troupe::web {

/// Keeps for 30 days what the page deletes, discards or overwrites in one project. Unlike a chat's
/// checkpoints it also holds large and ignored files. Each entry is a folder with a `record.json`,
/// and the kept files under their numbers. All of it blocks, and throws `bad_result`.
class project_trash {
 public:
  enum class keeping : std::uint8_t { move, copy };

  project_trash(const web_context& web, const page_request& asked);

  /// Keeps the paths as they are, runs `change`, and gives the entry's id. If that fails, the paths
  /// that were moved come back.
  std::string keep(const std::string& title, const std::vector<confined_path>& paths, keeping how,
                   const std::function<void()>& change = {}) const;

  /// Puts an entry's files back. If that would replace work that was done since, it fails with
  /// `state_lost` unless `is_forced`, and then keeps that work in a new entry.
  void undo(const std::string& id, bool is_forced) const;

  /// A JSON array, the newest first.
  std::string list() const;
  void empty() const;

 private:
  std::vector<std::string> ids() const;

  const std::string folder_;
  const std::string author_;
};

}  // namespace troupe::web
