#include "actors/cluster/peer_bridge_set.hpp"

#include "actors/runtime/droppable.hpp"
#include "protocol/cluster/chunk_multiplexer.hpp"

namespace troupe::actors {
namespace {

/// The handle that `dial` returns. Its bridge is filled in once the connection is made.
struct bridge_closer {
  std::shared_ptr<remote_actor_bridge> bridge;

  ~bridge_closer() {
    if (bridge) bridge->close();
  }
};

}  // namespace

/// Cuts a bridge's frames into chunks, so that a large frame delays only its own stream.
class peer_bridge_set::multiplexed_channel final : public frame_channel {
 public:
  explicit multiplexed_channel(std::shared_ptr<transports::channel> chunks)
      : chunks_(std::move(chunks)) {}

  void start(handlers notify) override {
    notify.post([this, notify] { notify_ = notify; });
    const auto on_chunk = [this, post = notify.post](std::string chunk) {
      post([this, chunk = std::move(chunk)] {
        if (!multiplexer_.feed(chunk, notify_.on_frame)) notify_.on_end();
        flush();
      });
    };
    chunks_->start({on_chunk, notify.on_end});
  }

  void send(stream_id stream, std::vector<char> frame) override {
    if (!notify_.post) return;
    if (multiplexer_.backlog() > max_backlog) return notify_.on_end();
    multiplexer_.push(stream, std::move(frame));
    // All that the actors send in one turn of the executor goes into one chunk.
    if (!std::exchange(is_flush_due_, true)) notify_.post([this] { flush(); });
  }

  std::size_t backlog(stream_id stream) const override { return multiplexer_.backlog(stream); }

  void close() override {
    flush();
    chunks_->close();
    multiplexer_ = {};
    tokens_.clear();
    notify_ = {};
  }

  /// Releases `token` once the other side has acknowledged everything, or the channel is closed.
  void hold_until_delivered(std::shared_ptr<void> token) {
    if (!notify_.post) return;
    tokens_.push_back(std::move(token));
    multiplexer_.request_acks();
    flush();
  }

 private:
  void flush() {
    is_flush_due_ = false;
    for (auto chunk = multiplexer_.next_chunk(); !chunk.empty(); chunk = multiplexer_.next_chunk())
      chunks_->send(std::move(chunk));
    if (multiplexer_.is_delivered()) tokens_.clear();
  }

  const std::shared_ptr<transports::channel> chunks_;
  /// Empty unless the channel is open.
  handlers notify_;
  protocol::chunk_multiplexer multiplexer_;
  bool is_flush_due_ = false;
  std::vector<std::shared_ptr<void>> tokens_;
};

void peer_bridge_set::offer(const caf::strong_actor_ptr& actor) {
  channels_->accept_with([this, actor](const std::shared_ptr<transports::channel>& channel) {
    if (const auto made = add(channel)) made->export_actor(actor);
  });
}

std::shared_ptr<void> peer_bridge_set::dial(
    const std::string& address, const std::function<void(result<caf::strong_actor_ptr>)>& done) {
  auto handle = std::make_shared<bridge_closer>();
  channels_->dial(address, [this, done, weak = std::weak_ptr{handle}](
                               const result<std::shared_ptr<transports::channel>>& channel) {
    if (!channel) return done(channel.error());
    const auto wanted = weak.lock();
    if (wanted) wanted->bridge = add(*channel);
    if (wanted && wanted->bridge)
      done(wanted->bridge->import_actor());
    else
      (*channel)->close();
  });
  return handle;
}

void peer_bridge_set::hold_until_delivered(const std::shared_ptr<void>& token) {
  gate_.post([self = shared_from_this(), token] {
    for (const auto& known : self->connections_)
      if (const auto channel = known.channel.lock()) channel->hold_until_delivered(token);
  });
}

void peer_bridge_set::close(std::shared_ptr<void> token) {
  gate_.close([self = shared_from_this(), token = std::move(token)] {
    for (const auto& known : self->connections_)
      if (const auto bridge = known.bridge.lock()) bridge->close();
    self->run_([token] {});
  });
}

std::shared_ptr<remote_actor_bridge> peer_bridge_set::add(
    const std::shared_ptr<transports::channel>& channel) {
  const auto frames = std::make_shared<multiplexed_channel>(channel);
  auto made = std::make_shared<remote_actor_bridge>(
      home_, run_, frames, remote_actor_bridge::options{std::string{link_lost}, is_droppable});
  const bool is_open = gate_.post([self = shared_from_this(), made, frames] {
    std::erase_if(self->connections_, [](const auto& known) { return known.bridge.expired(); });
    self->connections_.push_back({made, frames});
  });
  return is_open ? made : nullptr;
}

}  // namespace troupe::actors
