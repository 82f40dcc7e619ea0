#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/caf/remote_actor_bridge.hpp"
#include "transports/cluster/channel.hpp"

namespace troupe::actors {

/// A member's bridges to the other members, one for each connection. Thread-safe.
class peer_bridge_set : public std::enable_shared_from_this<peer_bridge_set> {
 public:
  peer_bridge_set(caf::actor_system& home, transports::serial_executor run,
                  std::shared_ptr<transports::channel_factory> channels)
      : home_(home), run_(std::move(run)), channels_(std::move(channels)), gate_(run_) {}

  /// Exports `actor` to every member that dials this one.
  void offer(const caf::strong_actor_ptr& actor);

  /// Imports the actor that the member at `address` offers. Dropping the handle ends the bridge.
  std::shared_ptr<void> dial(const std::string& address,
                             const std::function<void(result<caf::strong_actor_ptr>)>& done);

  /// Releases `token` once the other members have received all that was sent to them.
  void hold_until_delivered(const std::shared_ptr<void>& token);

  /// Ends every bridge, refuses new ones, and releases `token` when their last frames are written.
  void close(std::shared_ptr<void> token);

 private:
  class multiplexed_channel;

  struct connection {
    std::weak_ptr<remote_actor_bridge> bridge;
    std::weak_ptr<multiplexed_channel> channel;
  };

  /// Returns null after `close`.
  std::shared_ptr<remote_actor_bridge> add(const std::shared_ptr<transports::channel>& channel);

  caf::actor_system& home_;
  const transports::serial_executor run_;
  const std::shared_ptr<transports::channel_factory> channels_;
  transports::closable_executor gate_;
  /// Used only on the executor.
  std::vector<connection> connections_;
};

}  // namespace troupe::actors
