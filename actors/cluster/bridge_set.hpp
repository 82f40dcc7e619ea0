#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/cluster/link/actor_bridge.hpp"

namespace troupe::actors {

/// A member's bridges to the others. Thread-safe.
class bridge_set : public std::enable_shared_from_this<bridge_set> {
 public:
  bridge_set(caf::actor_system& home, transports::serial_executor run,
             std::shared_ptr<transports::channel_factory> channels)
      : home_(home), run_(std::move(run)), channels_(std::move(channels)), gate_(run_) {}

  /// Whoever dials this member gets `actor`.
  void offer(const caf::strong_actor_ptr& actor);

  /// Gives the actor that the member at `address` offers. Dropping the handle ends the bridge.
  std::shared_ptr<void> dial(const std::string& address,
                             const std::function<void(result<caf::strong_actor_ptr>)>& done);

  /// Lets go of `token` once the other members have all that was sent to them.
  void hold_until_delivered(const std::shared_ptr<void>& token);

  /// Admits no more bridges, ends each, and lets go of `token` when their last words are written.
  void close(std::shared_ptr<void> token);

 private:
  /// Null once closed.
  std::shared_ptr<actor_bridge> add(const std::shared_ptr<transports::channel>& channel);

  caf::actor_system& home_;
  const transports::serial_executor run_;
  const std::shared_ptr<transports::channel_factory> channels_;
  transports::task_gate gate_;
  /// For the executor.
  std::vector<std::weak_ptr<actor_bridge>> known_;
};

}  // namespace troupe::actors
