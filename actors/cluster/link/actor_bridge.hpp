#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "actors/runtime/support/codec.hpp"
#include "protocol/cluster/parcels.hpp"
#include "transports/cluster/line.hpp"

namespace troupe::actors {

/// Runs tasks later, one at a time and in order. Thread-safe.
using serial_executor = std::function<void(std::function<void()>)>;

/// Carries the runtime's messages over one line. An actor that is named in a message gets a proxy
/// on the other side, which ends after the actor's last message, or with `link_lost` when the line
/// does. A request that is open then is answered with an error.
///
/// Each sender has a lane of its own. A positive number is an actor of the side that writes it.
class actor_bridge final : public std::enable_shared_from_this<actor_bridge>,
                           private actor_directory {
 public:
  actor_bridge(caf::actor_system& home, serial_executor run, std::shared_ptr<transports::line> line)
      : actor_directory(&home), run_(std::move(run)), line_(std::move(line)) {}

  /// One side offers an actor, and the other is given its proxy. All four are thread-safe.
  void start_offering(const caf::strong_actor_ptr& actor);
  void start_asking(std::function<void(caf::strong_actor_ptr)> take);
  void close();

  /// Lets go of `token` once the other side has all that was sent, or the line has ended.
  void hold_until_delivered(std::shared_ptr<void> token);

 private:
  class proxy;
  enum class frame : std::uint8_t { message, ended, inquiry };

  std::int64_t number_of(const caf::strong_actor_ptr& actor) override;
  caf::strong_actor_ptr actor_of(std::int64_t number) override;
  void exec_later(caf::resumable* job) override;

  void start();
  bool post(std::function<void()> task);
  caf::strong_actor_ptr make_proxy(std::int64_t number);
  void end_proxy(const caf::strong_actor_ptr& ended, const std::string& fault);
  void pass_on(const caf::strong_actor_ptr& sender, std::int64_t receiver, caf::message_id id,
               caf::message content);
  void report_end(const caf::down_msg& down);
  template <class... Parts>
  void write(std::int64_t lane, frame kind, Parts... parts);
  void flush();
  void read(std::string_view bytes);
  bool deliver(std::int64_t receiver, caf::deserializer& source);
  void tear_down();

  const serial_executor run_;
  const std::shared_ptr<transports::line> line_;
  std::mutex mutex_;
  bool closed_ = false;

  // For the executor.
  protocol::parcel_stream stream_;
  bool flush_due_ = false;
  std::vector<std::shared_ptr<void>> tokens_;
  /// Monitors this side's actors.
  caf::strong_actor_ptr observer_;
  std::unordered_map<std::int64_t, caf::strong_actor_ptr> own_;
  std::unordered_map<std::int64_t, caf::strong_actor_ptr> proxies_;
  /// Of both kinds, as this side writes them.
  std::unordered_map<caf::actor_id, std::int64_t> numbers_;
  std::int64_t last_number_ = 0;
  /// This side's open requests, by their askers' numbers and their own.
  std::map<std::pair<std::int64_t, std::uint64_t>, caf::strong_actor_ptr> requests_;
};

}  // namespace troupe::actors
