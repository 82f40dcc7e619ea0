#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "actors/caf/proxy_directory.hpp"
#include "protocol/cluster/chunk_multiplexer.hpp"
#include "transports/cluster/channel.hpp"

namespace troupe::actors {

/// Carries the runtime's messages over one line. An actor that is named in a message gets a proxy
/// on the other side, which ends after the actor's last message, or with `link_lost` when the line
/// does. A request that is open then is answered with an error.
///
/// Each sender has a lane of its own.
class actor_bridge final : public proxy_directory {
 public:
  actor_bridge(caf::actor_system& home, transports::serial_executor run,
               std::shared_ptr<transports::channel> channel)
      : proxy_directory(home, std::move(run)), channel_(std::move(channel)) {}

  /// One side offers an actor, and the other is given its proxy. All three are thread-safe.
  void start_offering(const caf::strong_actor_ptr& actor);
  void start_asking(std::function<void(caf::strong_actor_ptr)> take);

  /// Lets go of `token` once the other side has all that was sent, or the line has ended.
  void hold_until_delivered(std::shared_ptr<void> token);

 private:
  enum class frame : std::uint8_t { message, ended, inquiry };

  void pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver, caf::message_id id,
               caf::message content) override;
  void report_end(std::int64_t number, std::string fault) override;
  void on_new_proxy(std::int64_t number) override;
  void tear_down() override;

  void start();
  template <class... Parts>
  void write(std::int64_t stream, frame kind, Parts... parts);
  void flush();
  void read(std::string_view bytes);
  bool deliver(std::int64_t receiver, caf::deserializer& source);

  const std::shared_ptr<transports::channel> channel_;

  // For the executor.
  protocol::chunk_multiplexer multiplexer_;
  bool flush_due_ = false;
  std::vector<std::shared_ptr<void>> tokens_;
  /// This side's open requests, by their askers' numbers and their own.
  std::map<std::pair<std::int64_t, std::uint64_t>, caf::strong_actor_ptr> requests_;
};

}  // namespace troupe::actors
