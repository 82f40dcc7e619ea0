#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/runtime/resource_follower.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {
namespace {

/// Building a snapshot takes time in proportion to the whole catalog, so building one for each of
/// many servers would be quadratic. The catalog therefore throttles itself: after a snapshot it
/// pauses for this many times as long as that took, and coalesces the changes that arrive
/// meanwhile.
constexpr int pause_factor = 8;
constexpr int pause_factor_if_awaited = 1;
constexpr std::chrono::milliseconds longest_pause{100};

/// Merges the routes and tools of a workspace's servers into immutable snapshots.
class catalog_state : public actor_state<catalog_actor> {
 public:
  catalog_state(pointer actor, events_actor events)
      : actor_state(actor), events_(std::move(events)), follower_(actor, events_) {}

  ~catalog_state() {
    for (const auto& [address, watcher] : watchers_) demonitor(watcher);
  }

  void on(catalog_changes& changes) {
    bool changed = !current_;
    for (auto& [name, next] : changes.routes) changed = update(name, std::move(next)) || changed;
    if (changed && !std::exchange(rebuild_due_, true)) send(self(), rebuild{});
  }

  void on(rebuild& /*due*/) {
    is_pausing_ = true;
    on_deadline();
  }

  void on(publish& message) { send_after_snapshot(std::move(message)); }

  void on(flush& message) {
    awaited_ = rebuild_due_;
    send_after_snapshot(std::move(message));
  }

  void on(watch_catalog& request) {
    monitor(request.watcher);
    if (current_) send(request.watcher, snapshot_published{current_});
    watchers_.emplace(request.watcher.address(), request.watcher);
  }

  void on(follow_resource& request) {
    follower_.add(request);
    update_follower_soon();
  }

  void on(unfollow_resource& notice) {
    follower_.remove(notice);
    update_follower_soon();
  }

  /// A server that is about to appear in the snapshot must not be reported as unknown.
  void on(followed_changed& /*due*/) {
    follower_due_ = false;
    if (current_ && !rebuild_due_) follower_.update(*current_);
  }

  void on(stop& /*order*/) {
    if (is_pausing_) publish_snapshot();
    quit();
  }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) { watchers_.erase(who); }

  time_point deadline() const {
    if (!is_pausing_) return never;
    const auto pause = last_cost_ * (awaited_ ? pause_factor_if_awaited : pause_factor);
    return published_at_ + std::min<time_point::duration>(pause, longest_pause);
  }

  void on_deadline() {
    if (deadline() <= now()) publish_snapshot();
  }

 private:
  void update_follower_soon() {
    if (!std::exchange(follower_due_, true)) send(self(), followed_changed{});
  }

  void publish_snapshot() {
    const auto began = now();
    rebuild_due_ = is_pausing_ = awaited_ = false;
    const bool merges = !current_ || tools_changed_;
    current_ = std::make_shared<snapshot>(snapshot{current_ ? current_->revision + 1 : 1,
                                                   merges ? merged() : current_->tools, routes_});
    for (const auto& [address, watcher] : watchers_) send(watcher, snapshot_published{current_});
    follower_.update(*current_);
    published_at_ = now();
    last_cost_ = published_at_ - began;
    if (std::exchange(tools_changed_, false)) send(events_, publish{{tools_changed{}}});
    for (const auto& pass_on : std::exchange(held_, {})) pass_on();
  }

  /// Returns whether anything changed.
  bool update(const std::string& name, std::optional<route> next) {
    const auto found = routes_.find(name);
    const bool known = found != routes_.end();
    if (known ? found->second == next : !next) return false;
    tools_changed_ =
        tools_changed_ || (known ? found->second.offer : nullptr) != (next ? next->offer : nullptr);
    if (next)
      routes_.insert_or_assign(name, std::move(*next));
    else
      routes_.erase(found);
    return true;
  }

  shared<protocol::catalog> merged() const {
    std::vector<protocol::catalog_source> sources;
    for (const auto& [name, to] : routes_)
      if (to.offer) sources.push_back({name, to.slot, to.deferred, to.offer});
    return std::make_shared<protocol::catalog>(protocol::merge(std::move(sources)));
  }

  template <class Message>
  void send_after_snapshot(Message message) {
    if (!rebuild_due_) return send(events_, std::move(message));
    held_.emplace_back(
        [this, held = std::move(message)]() mutable { send(events_, std::move(held)); });
  }

  events_actor events_;
  resource_follower follower_;
  bool follower_due_ = false;
  std::map<std::string, route, std::less<>> routes_;
  shared<snapshot> current_;
  bool rebuild_due_ = false;
  /// Whether a due snapshot waits only for the pause to end, and whether a flush waits for it.
  bool is_pausing_ = false;
  bool awaited_ = false;
  time_point published_at_;
  time_point::duration last_cost_{0};
  bool tools_changed_ = false;
  std::vector<std::function<void()>> held_;
  std::map<caf::actor_addr, catalog_watcher> watchers_;
};

}  // namespace

catalog_actor spawn_catalog(caf::actor_system& system, events_actor events) {
  return spawn_actor<catalog_state>(system, std::move(events));
}

}  // namespace troupe::actors
