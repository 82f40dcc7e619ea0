#pragma once

#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {

/// The scope actor is one agent's view of the tools, and the first stop of its calls.
///
///   calls.cpp    follows each call from its arrival to its answer
///   routing.cpp  finds the call's server
///   access.cpp   gets permission to use that copy of the server
///   view.cpp     keeps what the scope may see
class scope_state final : public actor_state<scope_actor> {
 public:
  scope_state(pointer actor, scope_setup setup);
  ~scope_state();

  void on(call& message, promise<json_text> reply);
  void on(call_ended& ended);
  void on(call_progress& update);
  void on(call_notification& log);
  void on(call_question& asked);
  void on(cancel_call& order);
  void on(cancel_all_calls& order);
  void on(snapshot_published& published);
  void on(approval_given& given);
  void on(access_granted& granted);
  void on(select_tools& message, promise<void> done);
  void on(narrow_scope& order);
  void on(stop& /*order*/) { quit(); }
  void on_down(const caf::actor_addr& who, const std::string& fault);
  time_point deadline() const;
  void on_deadline();

 private:
  struct open_call {
    enum class phase : std::uint8_t {
      stalled,     ///< Waits for a snapshot with a route.
      approving,   ///< Waits for the host.
      connecting,  ///< The tool is unknown, so its server is asked to connect and list first.
      forwarded,
      ended,  ///< Waits for a snapshot with the tools that its outcome goes with.
    };

    call message;
    promise<json_text> reply;
    time_point deadline;
    phase stage = phase::stalled;
    /// The tool that the host was asked to approve. Its catalog name may mean another by the
    /// answer.
    std::pair<slot_id, std::string> asked_about;
    /// The caller's own arguments stay in `message`, in case the hooks are asked again.
    json_text approved_arguments;
    /// Whether it has just had its server connect and list its tools.
    bool has_listed = false;
    /// These four are set once it has been sent to a server.
    std::string server_name;
    slot_id slot = 0;
    server_actor server;
    std::string node;
    /// The questions that a server on another member of the cluster has asked the host.
    std::vector<std::uint64_t> questions;
    std::optional<error> cancel_reason;
    call_ended end;
    protocol::client_id client = protocol::host_client;
    time_point delayed_until = never;
  };

  /// What the workspace has last said about one slot.
  struct slot_access {
    server_actor server;
    protocol::access_level level = protocol::access_level::none;
    protocol::client_id client = protocol::host_client;
    /// While set, every call to the slot waits, so that none overtakes an earlier one.
    bool is_asking = false;
  };

  using phase = open_call::phase;
  using position = std::map<std::uint64_t, open_call>::iterator;

  /// Whether the host has agreed to this tool; if not, it is about to be asked.
  static bool note_approval(open_call& open, const std::pair<slot_id, std::string>& tool) {
    return std::exchange(open.asked_about, tool) == tool;
  }

  static bool is_at_server(const open_call& open) {
    return open.stage == phase::connecting || open.stage == phase::forwarded;
  }

  void advance(position at);
  void authorize_tool_call(position at);
  void forward(position at, const std::string& server, protocol::call_request request);
  bool gain_access(open_call& open, const route& to, bool writes);
  void reroute(position at, return_reason why);
  bool must_delay_error(position at);
  void report_loss(const open_call& open);
  void report_earlier_losses();
  void advance_waiting();
  void ask_host(open_call& open, call_question asked);
  void conclude(position at, const route* to);
  void cancel(position at, error reason);
  void give_up(position at, error reason);
  void finish(position at, result<json_text> outcome);
  bool has_seen(std::uint64_t revision) const { return current_ && current_->revision >= revision; }
  void wait(position at) { waiting_.insert(at->first); }
  const route* route_to(const std::string& server) const;
  std::uint64_t highest_gate(const std::string& server) const;
  const std::string& likely_owner(const std::string& tool) const;
  void forget_departed_servers();
  void announce_view();

  const caf::actor_addr address_;
  scope_setup setup_;
  shared<snapshot> current_;
  /// Whoever last made a call for a client.
  gateway_actor gateway_;
  std::uint64_t last_ticket_ = 0;
  std::map<std::uint64_t, open_call> calls_;
  /// The caller's ticket and this scope's, for the calls up to `indexed_until_`. Only a
  /// cancellation extends it, so that other calls do not pay for it.
  std::set<std::pair<std::uint64_t, std::uint64_t>> by_callers_ticket_;
  std::uint64_t indexed_until_ = 0;
  /// The calls that the next snapshot may advance.
  std::set<std::uint64_t> waiting_;
  std::set<std::pair<time_point, std::uint64_t>> deadlines_;
  /// See `must_delay_error`.
  std::set<std::pair<time_point, std::uint64_t>> delayed_;
  std::size_t bytes_ = 0;
  /// These too wait for a snapshot.
  std::vector<std::pair<select_tools, promise<void>>> selections_;
  std::set<server_actor> monitored_;
  /// Servers that have ended but are still in the snapshot.
  std::set<caf::actor_addr> stopped_;
  std::map<slot_id, slot_access> access_;
  /// The clients that have had an error because a slot's server actor failed. Its successor must
  /// learn that they know of the loss.
  std::set<std::pair<slot_id, protocol::client_id>> told_of_failure_;
};

}  // namespace troupe::actors
