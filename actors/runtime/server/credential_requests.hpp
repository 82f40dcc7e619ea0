#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {

/// A server's open requests to the credentials actor: one to fill in its entry for a launch, and
/// any that its connection makes for new credentials.
class credential_requests : private actor_state<server_actor> {
 public:
  credential_requests(pointer actor, const server_setup& setup, protocol::question_handler& host,
                      protocol::call_table& calls)
      : actor_state(actor), setup_(setup), host_(host), calls_(calls) {}

  /// With `afresh`, the entry's `!command`s run again.
  void request_launch(bool afresh) { request({}, afresh, std::nullopt); }
  void request_renewal(const transports::credentials_request& need) {
    request({need}, need.afresh, need.refused);
  }

  /// Whether the answer with this ticket is still wanted.
  bool is_open(std::uint64_t ticket) const { return open_.contains(ticket); }
  /// Returns true if this is a launch that the host's `on_launch` has yet to see. What that makes
  /// of it then arrives with the same ticket.
  bool start_launch_hook(const launch_resolved& resolved);
  bool awaits_launch_hook() const {
    return std::ranges::any_of(
        open_, [](const auto& open) { return open.second.host_was_asked && !open.second.need; });
  }
  /// Closes an open request if it is for a launch, and returns whether it was.
  bool finish_launch(std::uint64_t ticket) {
    return !open_.at(ticket).need && open_.erase(ticket) > 0;
  }

  /// Gives the answer for a renewal to the connection, or with `may_ask` first asks the host for
  /// better credentials. `cancel_all` must be called before the connection ends.
  void finish_renewal(launch_resolved& resolved, transports::connection& connection, bool may_ask);
  void cancel_all();

 private:
  struct open_request {
    /// Unset for a launch.
    std::optional<transports::credentials_request> need;
    bool host_was_asked = false;
  };

  void request(open_request purpose, bool afresh, std::optional<protocol::challenge> refused);
  bool concerns_host(const protocol::challenge& refused, errc code) const;
  void ask_host(const transports::credentials_request& need, const error& refusal,
                transports::connection& connection);

  const server_setup& setup_;
  protocol::question_handler& host_;
  protocol::call_table& calls_;
  std::uint64_t last_ticket_ = 0;
  std::map<std::uint64_t, open_request> open_;
  /// The open questions about credentials, by the connection's ticket.
  std::map<std::uint64_t, std::uint64_t> login_questions_;
};

}  // namespace troupe::actors
