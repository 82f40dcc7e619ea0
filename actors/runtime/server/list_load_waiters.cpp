#include "actors/runtime/server/list_load_waiters.hpp"

namespace troupe::actors {

void list_load_waiters::add(std::uint64_t ticket, const std::vector<list_kind>& lists, bool refresh,
                            protocol::session& session, protocol::time_point now) {
  waiter added{ticket, refresh};
  for (const auto kind : lists) {
    const auto& list = session.list(kind);
    const bool retry =
        failures_.at(static_cast<std::size_t>(kind)) && list.served() == list.requested();
    if (refresh || retry || list.is_stale(now)) session.refresh(kind, now);
    session.load_if_deferred(kind, now);
    added.needs.emplace_back(kind, list.requested());
  }
  waiters_.push_back(std::move(added));
}

void list_load_waiters::on_list_ended(list_kind kind, std::optional<error> failure) {
  failures_.at(static_cast<std::size_t>(kind)) = std::move(failure);
}

auto list_load_waiters::take_finished(const protocol::session& session) -> finished {
  finished done;
  std::erase_if(waiters_, [&](const waiter& waiting) {
    std::optional<error> failure;
    for (const auto& [kind, load] : waiting.needs) {
      if (session.list(kind).served() < load) return false;
      // A reader gets the resources even if their templates failed.
      if (!failure &&
          (waiting.refresh || waiting.needs.size() == 1 || kind != list_kind::resource_templates))
        failure = failures_.at(static_cast<std::size_t>(kind));
    }
    done.emplace_back(waiting.ticket, std::move(failure));
    return true;
  });
  return done;
}

auto list_load_waiters::take_all(const error& cause) -> finished {
  finished done;
  for (const auto& waiting : std::exchange(waiters_, {})) done.emplace_back(waiting.ticket, cause);
  failures_ = {};
  return done;
}

}  // namespace troupe::actors
