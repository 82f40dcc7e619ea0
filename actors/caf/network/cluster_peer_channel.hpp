#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "actors/caf/mailboxless_actor.hpp"
#include "transports/cluster/channel.hpp"

namespace troupe::network {

using actors::mailboxless_actor;

template <class... Parts>
void send_remote(const caf::strong_actor_ptr& from, const caf::strong_actor_ptr& to,
                 Parts... parts) {
  to->enqueue(from, caf::make_message_id(), caf::make_message(std::move(parts)...), nullptr);
}

/// One end of a channel between two members: an actor that monitors its remote counterpart.
///
/// The handshake uses only CAF's built-in types, so that any two versions understand it. The caller
/// sends its version and the address that it dialled. The other side replies with its own version
/// and whether it accepts.
class cluster_peer_channel final : public transports::channel,
                                   public std::enable_shared_from_this<cluster_peer_channel> {
 public:
  struct hello_reply {
    std::string version;
    bool accepted = false;
  };

  ~cluster_peer_channel() override { mailboxless_actor::end(self_); }

  void open(caf::actor_system& system) {
    self_ = mailboxless_actor::make(system, [weak = weak_from_this()](caf::mailbox_element& mail) {
      if (const auto alive = weak.lock()) alive->receive(mail);
    });
  }

  /// The dialling side's part of the handshake. Returns no value if there is no reply in time.
  std::optional<hello_reply> call(const caf::strong_actor_ptr& acceptor, const std::string& version,
                                  const std::string& address, std::chrono::milliseconds limit) {
    std::unique_lock lock{mutex_};
    if (self_) send_remote(self_, acceptor, version, address);
    answered_.wait_for(lock, limit, [this] { return reply_ || !self_; });
    return reply_;
  }

  /// The accepting side's part of the handshake.
  void answer(const caf::strong_actor_ptr& caller, const std::string& version) {
    monitor_peer(caller);
    const std::lock_guard lock{mutex_};
    if (self_) send_remote(self_, caller, version, true);
  }

  void start(handlers notify) override {
    std::unique_lock lock{mutex_};
    if (self_) return static_cast<void>(notify_ = std::move(notify));
    lock.unlock();
    notify.on_end();
  }

  void send(std::string chunk) override {
    const std::lock_guard lock{mutex_};
    if (peer_) send_remote(self_, peer_, std::move(chunk));
  }

  void close() override {
    std::unique_lock lock{mutex_};
    const auto self = std::exchange(self_, nullptr);
    const auto peer = std::exchange(peer_, nullptr);
    const auto notify = std::exchange(notify_, {});
    lock.unlock();
    answered_.notify_all();
    mailboxless_actor::end(self);
    if (notify.on_end) notify.on_end();
  }

 private:
  void monitor_peer(const caf::strong_actor_ptr& peer) {
    {
      const std::lock_guard lock{mutex_};
      if (!self_) return;
      peer_ = peer;
    }
    peer->get()->attach_functor([weak = weak_from_this()] {
      if (const auto alive = weak.lock()) alive->close();
    });
  }

  void receive(caf::mailbox_element& mail) {
    auto& content = mail.content();
    if (content.match_elements<std::string>()) {
      const std::lock_guard lock{mutex_};
      if (notify_.on_chunk) notify_.on_chunk(std::move(content.get_mutable_as<std::string>(0)));
    } else if (content.match_elements<std::string, bool>() && mail.sender) {
      if (content.get_as<bool>(1)) monitor_peer(mail.sender);
      const std::lock_guard lock{mutex_};
      reply_ = {content.get_as<std::string>(0), content.get_as<bool>(1)};
      answered_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable answered_;
  /// Both are null once the channel is closed.
  caf::strong_actor_ptr self_;
  caf::strong_actor_ptr peer_;
  std::optional<hello_reply> reply_;
  handlers notify_;
};

}  // namespace troupe::network
