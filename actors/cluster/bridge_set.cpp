#include "actors/cluster/bridge_set.hpp"

namespace troupe::actors {
namespace {

/// Closes its bridge, whenever that comes.
struct bridge_closer {
  std::shared_ptr<actor_bridge> bridge;

  ~bridge_closer() {
    if (bridge) bridge->close();
  }
};

}  // namespace

void bridge_set::offer(const caf::strong_actor_ptr& actor) {
  channels_->accept_with([this, actor](const std::shared_ptr<transports::channel>& channel) {
    if (const auto made = add(channel)) made->start_offering(actor);
  });
}

std::shared_ptr<void> bridge_set::dial(
    const std::string& address, const std::function<void(result<caf::strong_actor_ptr>)>& done) {
  auto handle = std::make_shared<bridge_closer>();
  channels_->dial(address, [this, done, weak = std::weak_ptr{handle}](
                               const result<std::shared_ptr<transports::channel>>& channel) {
    if (!channel) return done(channel.error());
    const auto wanted = weak.lock();
    if (wanted) wanted->bridge = add(*channel);
    if (wanted && wanted->bridge)
      wanted->bridge->start_asking(done);
    else
      (*channel)->close();
  });
  return handle;
}

void bridge_set::hold_until_delivered(const std::shared_ptr<void>& token) {
  gate_.post([self = shared_from_this(), token] {
    for (const auto& known : self->known_)
      if (const auto bridge = known.lock()) bridge->hold_until_delivered(token);
  });
}

void bridge_set::close(std::shared_ptr<void> token) {
  gate_.close([self = shared_from_this(), token = std::move(token)] {
    for (const auto& known : self->known_)
      if (const auto bridge = known.lock()) bridge->close();
    self->run_([token] {});
  });
}

std::shared_ptr<actor_bridge> bridge_set::add(const std::shared_ptr<transports::channel>& channel) {
  auto made = std::make_shared<actor_bridge>(home_, run_, channel);
  const bool is_open = gate_.post([self = shared_from_this(), made] {
    std::erase_if(self->known_, [](const auto& bridge) { return bridge.expired(); });
    self->known_.push_back(made);
  });
  return is_open ? made : nullptr;
}

}  // namespace troupe::actors
