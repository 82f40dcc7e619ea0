#include "transports/oauth/credential_store.hpp"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "protocol/oauth/token.hpp"
#include "protocol/text/digest.hpp"
#include "transports/os/files.hpp"

namespace troupe::oauth {
namespace {

/// Each key has one byte of the lock file. The kernel lets go of it when the descriptor closes.
bool is_held_elsewhere(int file, const credential_key& key) {
  constexpr std::size_t digits = 7;
  const auto byte =
      std::stol(protocol::sha256_hex(key.url + key.slot).substr(0, digits), nullptr, 16);
  // A file system without locks must not keep everybody from refreshing.
  return !transports::try_lock_byte(file, transports::lock_kind::exclusive, byte) &&
         (errno == EAGAIN || errno == EACCES);
}

/// Another process has tried the refresh token that this one had used, and was rejected.
bool is_spent_copy(const std::string& stored, const std::string& unsaved) {
  const auto theirs = token_record::from_text(stored);
  return !theirs.login.empty() && theirs.access_token.empty() &&
         theirs.login == token_record::from_text(unsaved).login;
}

}  // namespace

credential_store::~credential_store() {
  while (store_ && !unsaved_.empty()) {
    // Reading tries to save.
    const auto key = unsaved_.begin()->first;
    read(key);
    unsaved_.erase(key);
  }
}

result<std::string> credential_store::stored(const credential_key& key) const {
  return store_ ? store_->credential(key) : std::string{};
}

result<std::string> credential_store::read(const credential_key& key) {
  const std::lock_guard guard{records_mutex_};
  const auto found = stored(key);
  if (const auto mine = unsaved_.find(key); mine != unsaved_.end()) {
    auto [record, replaced] = mine->second;
    if (!found || !replaced || *found == *replaced || is_spent_copy(*found, record)) {
      if (store_ && found && store_->save_credential(key, record)) unsaved_.erase(mine);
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
  auto saved = store_ ? store_->save_credential(key, record) : result<void>{};
  if (!store_ || !saved) unsaved_.emplace(key, unsaved_record{record, std::move(before)});
  return saved;
}

bool credential_store::try_lock(const credential_key& key, int file) {
  const std::lock_guard guard{locks_mutex_};
  if (locked_.contains(key) || is_held_elsewhere(file, key)) return false;
  locked_.insert(key);
  return true;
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
  while (!try_lock(key, file->get())) {
    std::this_thread::sleep_for(retry_after);
    if (cancelled.stop_requested()) return error{errc::cancelled, "cancelled"};
    if (std::chrono::steady_clock::now() >= limit)
      return error{errc::unreachable, "another process is renewing the token and has not finished"};
  }
  return std::shared_ptr<void>{this, [this, key, file](void*) {
                                 const std::lock_guard guard{locks_mutex_};
                                 *file = {};
                                 locked_.erase(key);
                               }};
}

std::string credential_store::change_signal_file() const {
  return store_ ? store_->path() + "-logins" : std::string{};
}

void credential_store::signal_login_change() const {
  if (store_) transports::open_private_file(change_signal_file(), O_WRONLY | O_TRUNC);
}

}  // namespace troupe::oauth
