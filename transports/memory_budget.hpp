#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace troupe::transports {

/// The bytes that all messages in transit may take together. Thread-safe.
class memory_budget {
 public:
  explicit memory_budget(std::size_t total) : total_(total) {}

  std::size_t total() const { return total_; }

 private:
  friend class memory_account;

  const std::size_t total_;
  std::atomic<std::size_t> used_{0};
};

/// One consumer's part of a `memory_budget`, which is given back on destruction. An account can
/// never hold more than it leaves free, so no consumer can take everything.
class memory_account {
 public:
  explicit memory_account(std::shared_ptr<memory_budget> budget) : budget_(std::move(budget)) {}
  ~memory_account() { give_back(held_); }
  memory_account(const memory_account&) = delete;
  memory_account& operator=(const memory_account&) = delete;

  [[nodiscard]] bool take(std::size_t bytes) {
    const auto used = budget_->used_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
    held_ += bytes;
    if (used + held_ <= budget_->total_) return true;
    give_back(bytes);
    return false;
  }

  void give_back(std::size_t bytes) {
    budget_->used_.fetch_sub(bytes, std::memory_order_relaxed);
    held_ -= bytes;
  }

  std::size_t held() const { return held_; }
  std::size_t total() const { return budget_->total(); }

 private:
  std::shared_ptr<memory_budget> budget_;
  std::size_t held_ = 0;
};

}  // namespace troupe::transports
