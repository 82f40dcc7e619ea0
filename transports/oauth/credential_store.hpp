#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "transports/store/host_storage.hpp"
#include "transports/store/store.hpp"

namespace troupe::oauth {

using transports::credential_key;

/// Keeps credentials in the host's own storage, or else in the store. While there is neither, or it
/// fails, they are kept in memory. Thread-safe; every call may block.
class credential_store {
 public:
  /// Either may be null. With `own`, the store only gives a place to the files that lock and
  /// signal. Records are encrypted with the first of `keys`, if there is one, and read with any.
  credential_store(std::shared_ptr<transports::store> store,
                   std::shared_ptr<transports::host_storage> own,
                   result<std::vector<std::string>> keys);

  /// Tries once more to save the records that could not be saved.
  ~credential_store();
  credential_store(const credential_store&) = delete;
  credential_store& operator=(const credential_store&) = delete;

  /// Empty if there is nothing. Fails if the store cannot be read, as when it is busy.
  result<std::string> read(const credential_key& key);

  /// Like `read`, but if the store fails it gives the record that was last read or written. That
  /// record may have been replaced since, so its refresh token must not be spent.
  result<std::string> read_or_cached(const credential_key& key);

  /// An empty record erases. After a failure this process still reads what it wrote.
  result<void> write(const credential_key& key, const std::string& record);

  /// Locks one credential against other threads and processes, until the result is dropped or this
  /// process dies. Gives up after 45 s.
  result<std::shared_ptr<void>> lock(const credential_key& key, const std::stop_token& cancelled);

  /// A file that is written after each login and logout, for other processes to watch; empty
  /// without a store. Does not block.
  std::string change_signal_file() const;
  void signal_login_change() const;

  /// Differs if records are encrypted with another key; empty if they are not.
  std::string key_fingerprint() const;

  bool is_read_only() const { return !own_ && store_ && store_->is_read_only(); }

 private:
  class process_wide_locks;

  struct unsaved_record {
    std::string record;
    /// The store's record at the time. If that changes, another process has written a newer one.
    result<std::string> replaced;
  };

  result<std::string> stored(const credential_key& key) const;
  result<void> save(const credential_key& key, const std::string& record) const;
  bool persists() const { return own_ || store_; }

  const std::shared_ptr<transports::store> store_;
  const std::shared_ptr<transports::host_storage> own_;
  const result<std::vector<std::string>> keys_;
  const std::shared_ptr<process_wide_locks> locks_;
  std::mutex records_mutex_;
  std::map<credential_key, unsaved_record> unsaved_;
  std::map<credential_key, std::string> last_known_;
};

}  // namespace troupe::oauth
