#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#include <troupe/key_value_store.hpp>

namespace troupe::test {

/// A host's own storage, with faults on demand.
class memory_store final : public key_value_store {
 public:
  std::atomic<bool> throws_on_read = false;
  std::atomic<bool> fails_to_write = false;

  result<std::string> get(const std::string& key) override {
    if (throws_on_read) throw std::runtime_error("the keychain is locked");
    return all()[key];
  }

  result<void> set(const std::string& key, const std::string& value) override {
    if (fails_to_write) return error{errc::denied, "the keychain is full"};
    const std::lock_guard lock{mutex_};
    values_[key] = value;
    return {};
  }

  result<void> erase(const std::string& key) override {
    const std::lock_guard lock{mutex_};
    values_.erase(key);
    return {};
  }

  std::map<std::string, std::string> all() {
    const std::lock_guard lock{mutex_};
    return values_;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> values_;
};

}  // namespace troupe::test
