#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "transports/threads/thread_pool.hpp"

namespace troupe::transports {

/// The members that the cluster's authority has revoked, as far as this member knows, and the
/// connections that a revocation must end. The list only grows. Thread-safe.
///
/// A record is a line with a member's name and the authority's signature, so that a member which
/// has been revoked cannot revoke others.
class revocation_list : public std::enable_shared_from_this<revocation_list> {
 public:
  /// Gets the names that were new, and whether the list is on the disk.
  using merge_handler = std::function<void(std::vector<std::string>, const result<void>&)>;

  /// `authority` is in PEM. The list is kept in each of `files` that can be written.
  revocation_list(std::string authority, std::vector<std::string> files)
      : authority_(std::move(authority)), files_(std::move(files)) {}

  /// Reads the files that exist. Fails with `config` if one is damaged.
  result<void> load();

  bool contains(const std::string& member) const;
  std::string records() const;

  /// Adds `records` and ends those members' connections, on a thread that then calls `done`.
  void merge(std::string records, merge_handler done);

  /// Null if `member` is revoked. Otherwise its revocation shuts `socket` down, until the handle is
  /// dropped, which must be before the socket is closed.
  std::shared_ptr<void> admit(const std::string& member, int socket);

  /// Waits for the merges, and refuses later ones.
  void close() { worker_.stop(); }

 private:
  result<std::vector<std::string>> add(const std::string& records);
  result<void> store();

  const std::string authority_;
  const std::vector<std::string> files_;
  mutable std::mutex mutex_;
  /// By the member's name.
  std::map<std::string, std::string> records_;
  std::multimap<std::string, int> sockets_;
  thread_pool worker_{1};
};

}  // namespace troupe::transports
