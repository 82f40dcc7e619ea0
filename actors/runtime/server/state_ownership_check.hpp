#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/runtime/server/status_reporter.hpp"
#include "protocol/sharing/state_loss_tracker.hpp"

namespace troupe::actors {

/// Keeps a call from acting on state that another client set up in the server's process, or on
/// state that its own client has lost without knowing.
///
/// The supervisor gives each writer a copy of its own, going by the tools as they were listed. This
/// is the last check before a call is sent, and the only one in a cluster.
class state_ownership_check {
 public:
  state_ownership_check(const server_spec& spec, status_reporter& reporter);

  protocol::state_loss_tracker& writes() { return writes_; }

  /// See `call_listener::check_state`. The code `denied` means that another client is the owner.
  std::optional<error> check(protocol::call_request& request, const protocol::offered_tool* tool);
  void on_call_ended(std::uint64_t caller, const protocol::call_request& request,
                     bool may_have_run);
  /// The loss of state that this failure tells the call's client of; 0 for none.
  std::uint64_t loss_shown_by(const protocol::call_request& request, const error& failure) const;

  void on_connection_closed();

  // A cluster's only copy restarts once its owner has left, so that other clients can use it. A
  // member has left when its main scope has ended, and a project's commands `linger` after that.
  // Any other client has left when the scopes that it called through have ended.

  void on_member_called(std::uint64_t main_scope, protocol::client_id client, bool is_command);
  /// `is_lost` says that the scope may still be alive, beyond a connection that has failed.
  void on_caller_ended(std::uint64_t caller, bool is_lost, time_point now, milliseconds linger);
  /// When the owner will count as having left; `never` while it is there.
  time_point release_time() const { return release_time_; }
  /// Returns true, once, when the server must restart.
  bool take_release(time_point now);

  /// Reports at once, so that the supervisor knows of a write before its caller has the answer.
  void report_writers();

 private:
  /// A member of the cluster that has called this server.
  struct calling_member {
    protocol::client_id client = 0;
    bool is_command = false;
  };

  bool keeps_state() const {
    return !is_known_stateless_ && (!reporter_.facts().is_modern || spec_.entry.stateless == false);
  }
  bool loses_state() const { return keeps_state() && state_ends_with_connection(spec_.entry); }

  const server_spec& spec_;
  status_reporter& reporter_;
  const bool is_known_stateless_;
  /// Whether the entry lets no other client use a process that one has written to.
  const bool is_copy_on_write_;
  protocol::state_loss_tracker writes_;
  /// By their main scopes.
  std::map<std::uint64_t, calling_member> members_;
  /// The scopes through which the owner has called.
  std::set<std::uint64_t> owners_scopes_;
  /// Set for an owner that is a project's commands, once one of them has ended.
  bool owner_can_return_ = false;
  time_point release_time_ = never;
};

}  // namespace troupe::actors
