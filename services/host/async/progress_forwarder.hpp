#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <troupe/tool.hpp>

#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// Hands one call's progress to its callback, keeping only the latest while that is busy.
class progress_forwarder : public std::enable_shared_from_this<progress_forwarder> {
 public:
  progress_forwarder(std::shared_ptr<strand> callbacks,
                     std::function<void(const progress&)> callback)
      : callbacks_(std::move(callbacks)), callback_(std::move(callback)) {}

  void report(progress latest);

  /// Runs `complete` once the callback has run for the last time.
  void finish(task complete);

 private:
  void deliver();

  const std::shared_ptr<strand> callbacks_;
  std::function<void(const progress&)> callback_;
  std::mutex mutex_;
  std::optional<progress> latest_;
  bool running_ = false;
};

}  // namespace troupe::services
