#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "transports/store/tool_cache.hpp"

namespace troupe::transports {

class database;

/// A credential belongs to a URL, never to a server's name. `slot` tells the credentials of one URL
/// apart.
struct credential_key {
  std::string url;
  std::string slot;

  friend bool operator==(const credential_key&, const credential_key&) = default;
  friend bool operator<(const credential_key& a, const credential_key& b) {
    return a.url != b.url ? a.url < b.url : a.slot < b.slot;
  }
};

/// The user's SQLite file, which several processes may use at once. Thread-safe; every call may
/// block. The file is created on the first write, and is open only while it is in use, so an idle
/// store is whole in that one file.
///
/// A file that is unreadable, full or of a newer schema is left untouched. `on_problem` is told
/// once; `load_server` then finds nothing, and the members that give a result fail. If the file is
/// removed or replaced, the next use opens the new one.
class store final : public tool_cache {
 public:
  enum class access : std::uint8_t {
    as_it_is,  ///< Reads, whatever the schema.
    read,      ///< Reads a schema from `oldest_readable_version` on.
    cache,     ///< One transaction that may be lost. It is skipped on a read-only store.
    stream,    ///< One transaction, which more will follow soon.
    write,     ///< One transaction, which is moved on into the main file.
    durable,   ///< The same, and on the disk at return.
    steps      ///< The work makes its own transactions, each with a new write mark.
  };

  store(std::string path, std::function<void(const std::string&)> on_problem);
  ~store() override;
  store(const store&) = delete;
  store& operator=(const store&) = delete;

  server_record load_server(const std::string& server, std::chrono::milliseconds max_age) override;
  void save_era(const std::string& server, const std::string& era) override;
  void save_tools(const std::string& server, const std::string& tools,
                  const std::string& instructions) override;
  void save_lists(const std::string& server, const std::string& lists) override;
  void save_written(const std::string& state_key, bool is_written);
  void save_writers(const std::string& server, const std::string& writers);
  void save_log(const std::string& server, const std::string& log);

  /// The fingerprints of the entries that are trusted in a repository.
  result<std::set<std::string, std::less<>>> trusted(const std::string& repository);
  result<void> trust(const std::string& repository, const std::vector<std::string>& fingerprints);
  result<void> revoke(const std::string& repository, const std::vector<std::string>& fingerprints);

  /// Empty if there is none. Saving an empty record erases it; either is on the disk at return.
  result<std::string> credential(const credential_key& key);
  result<void> save_credential(const credential_key& key, const std::string& record);

  /// Runs `work` on the database, for tables that have a class of their own. A read is skipped if
  /// there is no file yet. Waits for another process's lock for up to 30 s, and may run `work`
  /// again after that lock. Fails once the file that it used is gone, because the caller's row
  /// numbers belong to that file.
  result<void> use(access how, const std::function<void(database&)>& work);

  /// Creates the file and its folder if need be, so that other files can go beside it.
  result<void> prepare();
  /// Whether the last use found the store write-protected, or the disk too full for a write.
  bool is_read_only() const;
  const std::string& path() const;

 private:
  class impl;
  std::unique_ptr<impl> impl_;
};

}  // namespace troupe::transports
