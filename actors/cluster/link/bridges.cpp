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
  for (const auto& bridge : all()) bridge->hold_until_delivered(token);
}

void bridges::close() {
  {
    const std::lock_guard lock{mutex_};
    closed_ = true;
  }
  for (const auto& bridge : all()) bridge->close();
}

std::shared_ptr<actor_bridge> bridges::add(const std::shared_ptr<transports::line>& line) {
  const std::lock_guard lock{mutex_};
  if (closed_) return nullptr;
  auto made = std::make_shared<actor_bridge>(home_, run_, line);
  std::erase_if(known_, [](const auto& bridge) { return bridge.expired(); });
  known_.push_back(made);
  return made;
}

std::vector<std::shared_ptr<actor_bridge>> bridges::all() {
  const std::lock_guard lock{mutex_};
  std::vector<std::shared_ptr<actor_bridge>> alive;
  for (const auto& known : known_)
    if (auto bridge = known.lock()) alive.push_back(std::move(bridge));
  return alive;
}

}  // namespace troupe::actors
