#pragma once

#include <memory>
#include <utility>

namespace troupe {

/// Keeps a callback registered. Once the handle is reset or destroyed, the callback is not running
/// on any other thread and is never called again.
class [[nodiscard]] subscription {
 public:
  /// Keeps nothing registered.
  subscription() = default;
  /// Not for hosts.
  explicit subscription(std::shared_ptr<void> registration)
      : registration_(std::move(registration)) {}
  subscription(subscription&&) noexcept = default;
  subscription& operator=(subscription&&) noexcept = default;

  /// Waits for a run of the callback on another thread, so hold no lock that it takes. May be
  /// called from the callback itself.
  void reset() { registration_.reset(); }

 private:
  std::shared_ptr<void> registration_;
};

}  // namespace troupe
