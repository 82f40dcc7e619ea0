#include "transports/stdio/exiting_process_tracker.hpp"

#include <algorithm>
#include <utility>

namespace troupe::transports {

exiting_process_tracker::process::process(std::shared_ptr<exiting_process_tracker> all,
                                          std::string lineage)
    : all_(std::move(all)), lineage_(std::move(lineage)) {
  const std::lock_guard lock{all_->mutex_};
  began_beside_predecessor_ = all_->ending_.contains(lineage_);
}

connection_handlers exiting_process_tracker::process::watch(connection_handlers handlers) {
  if (lineage_.empty()) return handlers;
  handlers.on_frames = [self = shared_from_this(), tell = std::move(handlers.on_frames)](
                           std::vector<protocol::frame> frames, std::size_t cost) {
    if (!self->has_spoken_)
      self->has_spoken_ =
          std::ranges::count(frames, protocol::frame::kind::message, &protocol::frame::what) > 0;
    tell(std::move(frames), cost);
  };
  handlers.on_end = [self = shared_from_this(), tell = std::move(handlers.on_end)](
                        connection_end end) { self->on_end(std::move(end), tell); };
  return handlers;
}

void exiting_process_tracker::process::on_end(connection_end end,
                                              const std::function<void(connection_end)>& tell) {
  {
    const std::lock_guard lock{all_->mutex_};
    has_ended_ = true;
    const auto before = all_->ending_.find(lineage_);
    const bool must_wait = before != all_->ending_.end();
    end.met_predecessor = end.started && !has_spoken_ && (must_wait || began_beside_predecessor_);
    if (end.met_predecessor && must_wait) {
      before->second.waiting.emplace_back([tell, end] { tell(end); });
      return;
    }
  }
  tell(std::move(end));
}

/// Only a server that was working counts, so that one failed start does not excuse the next.
void exiting_process_tracker::process::announce_end() {
  const std::lock_guard lock{all_->mutex_};
  if (has_spoken_ && !has_ended_ && !std::exchange(is_ending_, true))
    ++all_->ending_[lineage_].processes;
}

void exiting_process_tracker::process::on_gone() {
  std::vector<std::function<void()>> due;
  {
    const std::lock_guard lock{all_->mutex_};
    has_ended_ = true;
    if (!is_ending_ || --all_->ending_.at(lineage_).processes > 0) return;
    due = std::move(all_->ending_.extract(lineage_).mapped().waiting);
  }
  for (const auto& tell : due) tell();
}

}  // namespace troupe::transports
