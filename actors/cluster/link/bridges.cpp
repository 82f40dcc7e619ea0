#include "actors/cluster/link/bridges.hpp"

namespace troupe::actors {
namespace {

/// Closes its bridge, whenever that comes.
struct dialled_bridge {
  std::shared_ptr<actor_bridge> bridge;

  ~dialled_bridge() {
    if (bridge) bridge->close();
  }
};

}  // namespace

void bridges::offer(const caf::strong_actor_ptr& actor) {
  lines_->accept_with([this, actor](const std::shared_ptr<transports::line>& line) {
    if (const auto made = add(line)) made->start_offering(actor);
  });
}

std::shared_ptr<void> bridges::dial(
    const std::string& address, const std::function<void(result<caf::strong_actor_ptr>)>& done) {
  auto handle = std::make_shared<dialled_bridge>();
  lines_->dial(address, [this, done, weak = std::weak_ptr{handle}](
                            const result<std::shared_ptr<transports::line>>& line) {
    if (!line) return done(line.error());
    const auto wanted = weak.lock();
    if (wanted) wanted->bridge = add(*line);
    if (wanted && wanted->bridge)
      wanted->bridge->start_asking(done);
    else
      (*line)->close();
  });
  return handle;
}

void bridges::hold_until_delivered(const std::shared_ptr<void>& token) {
  gate_.post([self = shared_from_this(), token] {
    for (const auto& known : self->known_)
      if (const auto bridge = known.lock()) bridge->hold_until_delivered(token);
  });
}

void bridges::close(std::shared_ptr<void> token) {
  gate_.close([self = shared_from_this(), token = std::move(token)] {
    for (const auto& known : self->known_)
      if (const auto bridge = known.lock()) bridge->close();
    self->run_([token] {});
  });
}

std::shared_ptr<actor_bridge> bridges::add(const std::shared_ptr<transports::line>& line) {
  auto made = std::make_shared<actor_bridge>(home_, run_, line);
  const bool is_open = gate_.post([self = shared_from_this(), made] {
    std::erase_if(self->known_, [](const auto& bridge) { return bridge.expired(); });
    self->known_.push_back(made);
  });
  return is_open ? made : nullptr;
}

}  // namespace troupe::actors
