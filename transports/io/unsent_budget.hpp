#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "transports/memory_budget.hpp"

namespace troupe::transports {

/// Limits the bytes that are queued for all clients together. When the budget is used up, the
/// clients that have read nothing for longest are evicted, whichever client needs the bytes.
/// Thread-safe.
class unsent_budget {
 public:
  explicit unsent_budget(std::size_t total) : total_(total) {}

  std::size_t total() const { return total_; }

 private:
  friend class unsent_bytes_quota;
  using time_point = std::chrono::steady_clock::time_point;
  /// The address and size of text that several clients may have queued. It counts once in `used_`.
  using shared_text = std::pair<const void*, std::size_t>;

  /// The bytes that are queued for one client.
  struct backlog {
    int output = -1;
    std::function<void()> on_evicted;
    std::size_t bytes = 0;
    /// Since when writes to `output` have been blocked.
    time_point blocked_since = time_point::max();
    bool evicted = false;
    /// These are part of `bytes`.
    std::multiset<shared_text> shared;
  };

  /// Requires the lock. Stops early if it evicts `asker`.
  void evict_for(std::size_t bytes, const backlog& asker);
  /// Both require the lock.
  void release(backlog& holder, shared_text text);
  void release_all(backlog& holder);

  const std::size_t total_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  std::list<backlog> backlogs_;
  /// How often each is queued.
  std::map<shared_text, std::size_t> shared_;
};

/// One client's part of an `unsent_budget`, which is given back on destruction.
class unsent_bytes_quota {
 public:
  /// `output` must stay open for as long as this lives. `on_evicted` is called at most once, on any
  /// thread and under the budget's lock, so it may only post a task that drops the client.
  unsent_bytes_quota(std::shared_ptr<unsent_budget> budget, int output,
                     std::function<void()> on_evicted);
  ~unsent_bytes_quota();
  unsent_bytes_quota(const unsent_bytes_quota&) = delete;
  unsent_bytes_quota& operator=(const unsent_bytes_quota&) = delete;

  /// False if this client has been evicted, or if it would hold more than the whole budget.
  /// `shared` comes on top of `bytes`, and must stay where it is until `release`.
  [[nodiscard]] bool take(std::size_t bytes, std::string_view shared = {});
  void release(std::string_view shared);

  /// Call this after a successful write. `bytes` is how much it freed, which may be nothing.
  void note_progress(std::size_t bytes);
  /// Call this after a blocked write.
  void note_blocked();

 private:
  const std::shared_ptr<unsent_budget> budget_;
  std::list<unsent_budget::backlog>::iterator own_;
};

/// The parts of `limits::memory_bytes` for a process's clients. The parts are separate, so that no
/// flood of requests can cost another client a response.
struct client_budgets {
  static client_budgets dividing(std::size_t memory_bytes);

  std::shared_ptr<unsent_budget> unsent;
  std::shared_ptr<memory_budget> arriving, open_requests;
};

}  // namespace troupe::transports
