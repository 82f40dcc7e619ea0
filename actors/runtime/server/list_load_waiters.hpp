#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "protocol/client/session.hpp"

namespace troupe::actors {

/// The commands that wait for a connection's lists to load.
class list_load_waiters {
 public:
  using finished = std::vector<std::pair<std::uint64_t, std::optional<error>>>;

  /// Waits for loads in flight, and starts new ones if `refresh`, if the last one failed, or
  /// if its lifetime has run out.
  void add(std::uint64_t ticket, const std::vector<list_kind>& lists, bool refresh,
           protocol::session& session, protocol::time_point now);

  void on_list_ended(list_kind kind, std::optional<error> failure);

  /// The commands whose lists have all loaded or failed, each with the first failure.
  finished take_finished(const protocol::session& session);
  finished take_all(const error& cause);

 private:
  struct waiter {
    std::uint64_t ticket;
    bool refresh;
    std::vector<std::pair<list_kind, std::uint64_t>> needs;
  };

  std::vector<waiter> waiters_;
  std::array<std::optional<error>, protocol::all_lists.size()> failures_;
};

}  // namespace troupe::actors
