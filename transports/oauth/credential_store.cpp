#include "transports/oauth/credential_store.hpp"

#include <fcntl.h>

#include <cerrno>
#include <set>
#include <thread>

#include "protocol/oauth/sealing.hpp"
#include "protocol/oauth/token.hpp"
#include "protocol/text/digest.hpp"
#include "transports/os/files.hpp"

namespace troupe::oauth {
namespace {

constexpr std::string_view encrypted_prefix = "aes-256-gcm:";

/// Each key has one byte of the lock file. The kernel lets go of it when the descriptor closes.
bool is_held_elsewhere(int file, const credential_key& key) {
  constexpr std::size_t digits = 7;
  const auto byte =
      std::stol(protocol::sha256_hex(key.url + key.slot).substr(0, digits), nullptr, 16);
  // A file system without locks must not keep everybody from refreshing.
  return !transports::try_lock_byte(file, transports::lock_kind::exclusive, byte) &&
         (errno == EAGAIN || errno == EACCES);
}

/// A digest, because a URL can hold a secret and a keychain does not protect its keys.
std::string host_storage_key(const credential_key& key) {
  return "oauth/" + protocol::sha256_hex(key.url + '\0' + key.slot);
}

/// Another process has tried the refresh token that this one had used, and was rejected.
bool is_spent_copy(const std::string& stored, const std::string& unsaved) {
  const auto theirs = token_record::from_text(stored);
  return !theirs.login.empty() && theirs.access_token.empty() &&
         theirs.login == token_record::from_text(unsaved).login;
}

}  // namespace

/// The credentials that are locked in this process, each with the object that it is kept in. Hosts
/// can share a `key_value_store` without having a lock file.
class credential_store::process_wide_locks {
 public:
  using name = std::pair<const void*, credential_key>;

  /// Holders keep it alive, since a host may outlive the static objects.
  static std::shared_ptr<process_wide_locks> instance() {
    static const auto locks = std::make_shared<process_wide_locks>();
    return locks;
  }

  bool try_lock(const name& wanted, int file) {
    const std::lock_guard guard{mutex_};
    if (locked_.contains(wanted) || is_held_elsewhere(file, wanted.second)) return false;
    locked_.insert(wanted);
    return true;
  }

  void unlock(const name& held, transports::unique_fd& file) {
    const std::lock_guard guard{mutex_};
    file = {};
    locked_.erase(held);
  }

 private:
  std::mutex mutex_;
  std::set<name> locked_;
};

credential_store::credential_store(std::shared_ptr<transports::store> store,
                                   std::shared_ptr<transports::host_storage> own,
                                   result<std::vector<std::string>> keys)
    : store_(std::move(store)),
      own_(std::move(own)),
      keys_(std::move(keys)),
      locks_(process_wide_locks::instance()) {}

credential_store::~credential_store() {
  while (persists() && !unsaved_.empty()) {
    // Reading tries to save.
    const auto key = unsaved_.begin()->first;
    read(key);
    unsaved_.erase(key);
  }
}

result<std::string> credential_store::stored(const credential_key& key) const {
  if (!keys_) return keys_.error();
  auto kept = own_     ? own_->get(host_storage_key(key))
              : store_ ? store_->credential(key)
                       : std::string{};
  if (!kept || !kept->starts_with(encrypted_prefix)) return kept;
  for (const auto& each : *keys_)
    if (auto record = unseal(kept->substr(encrypted_prefix.size()), each, host_storage_key(key)))
      return std::move(*record);
  return error{
      errc::config,
      "it is encrypted with a key that is not in the file that TROUPE_STORE_KEY_FILE names"};
}

result<void> credential_store::save(const credential_key& key, const std::string& record) const {
  if (!keys_) return keys_.error();
  // A record is bound to its place, so that nobody can move it to another person's.
  const auto text =
      keys_->empty() || record.empty()
          ? record
          : std::string{encrypted_prefix} + seal(record, keys_->front(), host_storage_key(key));
  if (own_) return own_->set(host_storage_key(key), text);
  return store_ ? store_->save_credential(key, text) : result<void>{};
}

std::string credential_store::key_fingerprint() const {
  constexpr std::size_t digits = 8;
  if (!keys_ || keys_->empty()) return {};
  return protocol::sha256_hex("fingerprint " + keys_->front()).substr(0, digits);
}

result<std::string> credential_store::read(const credential_key& key) {
  const std::lock_guard guard{records_mutex_};
  const auto found = stored(key);
  if (const auto mine = unsaved_.find(key); mine != unsaved_.end()) {
    auto [record, replaced] = mine->second;
    if (!found || !replaced || *found == *replaced || is_spent_copy(*found, record)) {
      if (persists() && found && save(key, record)) unsaved_.erase(mine);
      return record;
    }
    unsaved_.erase(mine);
  }
  if (!found)
    return error{errc::unreachable, "its login could not be read: " + found.error().message};
  return last_known_[key] = *found;
}

result<std::string> credential_store::read_or_cached(const credential_key& key) {
  auto found = read(key);
  const std::lock_guard guard{records_mutex_};
  const auto known = last_known_.find(key);
  return found || known == last_known_.end() ? found : known->second;
}

result<void> credential_store::write(const credential_key& key, const std::string& record) {
  const std::lock_guard guard{records_mutex_};
  auto before = stored(key);
  last_known_[key] = record;
  unsaved_.erase(key);
  if (before && *before == record) return {};
  auto saved = save(key, record);
  if (!persists() || !saved) unsaved_.emplace(key, unsaved_record{record, std::move(before)});
  return saved;
}

result<std::shared_ptr<void>> credential_store::lock(const credential_key& key,
                                                     const std::stop_token& cancelled) {
  // A wait inside the kernel could not be cancelled.
  constexpr std::chrono::milliseconds retry_after{20};
  const auto file = std::make_shared<transports::unique_fd>(
      store_ && store_->prepare()
          ? transports::open_private_file(store_->path() + "-lock", O_WRONLY)
          : transports::unique_fd{});
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{45};
  const process_wide_locks::name name{own_ ? own_->identity() : this, key};
  while (!locks_->try_lock(name, file->get())) {
    std::this_thread::sleep_for(retry_after);
    if (cancelled.stop_requested()) return error{errc::cancelled, "cancelled"};
    if (std::chrono::steady_clock::now() >= limit)
      return error{errc::unreachable, "another process is renewing the token and has not finished"};
  }
  return std::shared_ptr<void>{this, [this, name, file](void*) { locks_->unlock(name, *file); }};
}

std::string credential_store::change_signal_file() const {
  return store_ ? store_->path() + "-logins" : std::string{};
}

void credential_store::signal_login_change() const {
  if (store_) transports::open_private_file(change_signal_file(), O_WRONLY | O_TRUNC);
}

}  // namespace troupe::oauth
