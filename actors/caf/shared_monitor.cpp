#include "actors/caf/shared_monitor.hpp"

#include <memory>
#include <set>

#include <caf/abstract_actor.hpp>
#include <caf/actor_cast.hpp>
#include <caf/attachable.hpp>
#include <caf/default_attachable.hpp>

namespace troupe::actors {
namespace {

/// Asks a `termination_observer_set` to add or remove an observer.
struct monitor_change {
  /// Higher than the token types that CAF uses.
  static constexpr std::size_t token_type = 100;

  const caf::actor_addr& observer;
  bool joins;
  bool& done;
};

/// One entry of CAF's list, for all observers. It is changed from inside `matches`, which CAF calls
/// under the observed actor's lock and never once that actor has ended.
class termination_observer_set final : public caf::attachable {
 public:
  termination_observer_set(caf::actor_addr observed, const caf::actor_addr& first)
      : observed_(std::move(observed)), observers_{first} {}

  /// Returns true when the last observer has left, which makes CAF remove this entry.
  bool matches(const token& what) override {
    if (what.subtype != monitor_change::token_type) return false;
    const auto& change = *static_cast<const monitor_change*>(what.ptr);
    if (!change.joins)
      observers_.erase(change.observer);
    else if (!std::exchange(change.done, true))
      observers_.insert(change.observer);
    return observers_.empty();
  }

  void actor_exited(const caf::error& reason, caf::execution_unit* context) override {
    for (const auto& observer : observers_)
      caf::default_attachable::make_monitor(observed_, observer)->actor_exited(reason, context);
  }

 private:
  const caf::actor_addr observed_;
  std::set<caf::actor_addr> observers_;
};

}  // namespace

void add_shared_monitor(const caf::actor_addr& observed, const caf::actor_addr& observer) {
  const auto target = caf::actor_cast<caf::strong_actor_ptr>(observed);
  if (!target) return;
  bool done = false;
  target->get()->detach(monitor_change{observer, true, done});
  if (!done) target->get()->attach(std::make_unique<termination_observer_set>(observed, observer));
}

void remove_shared_monitor(const caf::actor_addr& observed, const caf::actor_addr& observer) {
  bool done = false;
  if (const auto target = caf::actor_cast<caf::strong_actor_ptr>(observed))
    target->get()->detach(monitor_change{observer, false, done});
}

}  // namespace troupe::actors
