#include "transports/io/unsent_budget.hpp"

#include <poll.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace troupe::transports {

void unsent_budget::evict_for(std::size_t bytes, const backlog& asker) {
  std::vector<std::pair<time_point, backlog*>> by_stall;
  for (auto& each : backlogs_) {
    if (each.bytes == 0) continue;
    // A client may have read while its reactor was busy.
    pollfd room{each.output, POLLOUT, 0};
    const bool reads = each.blocked_since == time_point::max() ||
                       (poll(&room, 1, 0) == 1 && room.revents == POLLOUT);
    by_stall.emplace_back(reads ? time_point::max() : each.blocked_since, &each);
  }
  // Among clients that all read, the one that holds most goes first.
  std::ranges::sort(by_stall, {}, [](const auto& entry) {
    return std::pair{entry.first, ~entry.second->bytes};
  });
  for (const auto& [since, victim] : by_stall) {
    if (used_ + bytes <= total_ || asker.evicted) return;
    release_all(*victim);
    victim->evicted = true;
    victim->on_evicted();
  }
}

void unsent_budget::release(backlog& holder, shared_text text) {
  holder.shared.erase(holder.shared.find(text));
  holder.bytes -= text.second;
  if (--shared_.at(text) > 0) return;
  shared_.erase(text);
  used_ -= text.second;
}

void unsent_budget::release_all(backlog& holder) {
  while (!holder.shared.empty()) release(holder, *holder.shared.begin());
  used_ -= std::exchange(holder.bytes, 0);
}

unsent_bytes_quota::unsent_bytes_quota(std::shared_ptr<unsent_budget> budget, int output,
                                       std::function<void()> on_evicted)
    : budget_(std::move(budget)) {
  const std::lock_guard lock{budget_->mutex_};
  own_ = budget_->backlogs_.insert(budget_->backlogs_.end(), {output, std::move(on_evicted)});
}

unsent_bytes_quota::~unsent_bytes_quota() {
  const std::lock_guard lock{budget_->mutex_};
  budget_->release_all(*own_);
  budget_->backlogs_.erase(own_);
}

bool unsent_bytes_quota::take(std::size_t bytes, std::string_view shared) {
  const std::lock_guard lock{budget_->mutex_};
  if (own_->evicted || own_->bytes + bytes + shared.size() > budget_->total_) return false;
  if (!shared.empty()) {
    const unsent_budget::shared_text text{shared.data(), shared.size()};
    own_->shared.insert(text);
    own_->bytes += shared.size();
    if (++budget_->shared_[text] == 1) budget_->used_ += shared.size();
  }
  if (budget_->used_ + bytes > budget_->total_) budget_->evict_for(bytes, *own_);
  if (own_->evicted) return false;
  own_->bytes += bytes;
  budget_->used_ += bytes;
  return true;
}

void unsent_bytes_quota::release(std::string_view shared) {
  const std::lock_guard lock{budget_->mutex_};
  if (!own_->evicted) budget_->release(*own_, {shared.data(), shared.size()});
}

void unsent_bytes_quota::note_progress(std::size_t bytes) {
  const std::lock_guard lock{budget_->mutex_};
  if (own_->evicted) return;
  own_->blocked_since = unsent_budget::time_point::max();
  own_->bytes -= bytes;
  budget_->used_ -= bytes;
}

void unsent_bytes_quota::note_blocked() {
  const std::lock_guard lock{budget_->mutex_};
  own_->blocked_since = std::min(own_->blocked_since, std::chrono::steady_clock::now());
}

client_budgets client_budgets::dividing(std::size_t memory_bytes) {
  return {std::make_shared<unsent_budget>(memory_bytes / 2),
          std::make_shared<memory_budget>(memory_bytes / 4),
          std::make_shared<memory_budget>(memory_bytes / 4)};
}

}  // namespace troupe::transports
