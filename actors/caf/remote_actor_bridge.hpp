#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "actors/caf/codec.hpp"
#include "actors/caf/frame_channel.hpp"

namespace troupe::actors {

/// One end of a connection that carries actors' messages, requests and replies to another process
/// of the same build. The daemon and the cluster both use it, each with its own `frame_channel`.
///
/// One side exports an actor, and the other imports a proxy for it. Every other actor that sends a
/// message, or is named in one, gets a proxy too. A proxy ends after its actor's last message. When
/// the connection is lost, every proxy ends with a fault and every open request gets an error.
///
/// The public functions are thread-safe. The rest runs on the executor.
class remote_actor_bridge final : public std::enable_shared_from_this<remote_actor_bridge>,
                                  private actor_id_map {
 public:
  struct options {
    /// The fault with which the proxies end when the connection does.
    std::string lost_fault;
    /// Picks the messages that are left out while their sender has 16 MiB waiting to be sent.
    bool (*is_droppable)(const caf::message&) = nullptr;
  };

  remote_actor_bridge(caf::actor_system& home, transports::serial_executor run,
                      std::shared_ptr<frame_channel> channel, options rules);

  /// Each side calls one of these two, once.
  void export_actor(const caf::strong_actor_ptr& actor);
  caf::strong_actor_ptr import_actor();

  /// Must be called before the executor stops.
  void close();

 private:
  /// Names an actor in a frame. A positive number is an actor of the side that wrote the frame, a
  /// negative one is an actor of the side that reads it, and 0 is none.
  using actor_number = std::int64_t;

  enum class frame_kind : std::uint8_t {
    message,  ///< Has the receiver, the sender, the message id and the content.
    ended,    ///< Has an actor and its fault.
    inquiry,  ///< Has an actor, and asks for `ended` if that actor is gone.
  };

  /// Keeps the bridge alive for `task`. Returns false, and drops the task, after `close`.
  template <class Task>
  bool post(Task task);
  void start_channel();
  void tear_down();

  actor_number number_of(const caf::strong_actor_ptr& actor) override;
  caf::strong_actor_ptr actor_of(actor_number number) override;
  void exec_later(caf::resumable* job) override;
  caf::strong_actor_ptr make_proxy(actor_number number);
  void add_proxy(actor_number number, const caf::strong_actor_ptr& proxy);
  void end_proxy(actor_number number, const std::string& fault);

  void forward(const caf::strong_actor_ptr& sender, actor_number receiver, caf::message_id id,
               const caf::message& content);
  void report_end(const caf::down_msg& down);
  template <class... Parts>
  void write(frame_channel::stream_id stream, frame_kind kind, Parts... parts);
  void read(std::string_view frame);
  bool deliver(actor_number receiver, caf::deserializer& source);

  transports::closable_executor gate_;
  const std::shared_ptr<frame_channel> channel_;
  const options options_;

  /// Monitors the local actors that have a number.
  caf::strong_actor_ptr observer_;
  std::unordered_map<actor_number, caf::strong_actor_ptr> local_actors_;
  std::unordered_map<actor_number, caf::strong_actor_ptr> proxies_;
  /// The numbers of local actors and of proxies, as this side writes them.
  std::unordered_map<caf::actor_id, actor_number> numbers_;
  actor_number last_number_ = 0;
  /// The local actors that wait for a reply, by their number and their request's id.
  std::map<std::pair<actor_number, std::uint64_t>, caf::strong_actor_ptr> open_requests_;
};

}  // namespace troupe::actors
