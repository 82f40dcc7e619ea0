#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <troupe/status.hpp>

#include "protocol/time.hpp"

namespace troupe::protocol {

/// Why somebody wants a connection.
enum class connect_reason : std::uint8_t {
  connection,  ///< Any will do.
  reconnect,   ///< A new one, or the one being made. Resets the breaker.
  fresh,       ///< The same, but only from an attempt that begins after now.
  restart,     ///< The supervisor has replaced a failed actor, and already counted that.
  trial,       ///< One attempt for a server that was given up on. Resets the breaker.
};

/// How an attempt, or the connection that it made, ended.
enum class attempt_end : std::uint8_t {
  connected,
  failed,
  died_on_probe,    ///< Exited before its era was known.
  met_predecessor,  ///< Exited at its start while the process that it replaces was still there.
  slow,             ///< Timed out, but is a first launch and is left running.
  timed_out,
  lost,           ///< Ended after a handshake.
  lost_on_retry,  ///< The same, during a call that was being sent again.
  outdated,       ///< The same, through no fault of the server.
};

/// What the plan wants done.
namespace plan_action {

/// Ask the breaker whether this attempt may launch.
struct ask_permit {
  std::uint64_t attempt = 0;
  bool new_reconnect = false;
  bool reset_breaker = false;
};

struct open {
  std::uint64_t attempt = 0;
  server_status status = server_status::connecting;
  bool without_probe = false;
  /// Nobody is told of the attempt, unless it changes something.
  bool quiet = false;
};

/// Stop trying, with this status.
struct stop_retrying {
  server_status status = server_status::failed;
  error cause;
};

/// Answer those who waited.
struct release {
  std::vector<std::uint64_t> tickets;
  std::optional<error> failure;
};

}  // namespace plan_action

/// When a server's next attempt happens, and who waits for it.
///
///   resting --demand--> asking --permit--> attempting --connected--> connected
///      ^                 ^   \--refused--> suspended        |            |
///      |                 +---- pausing <--failed, in ladder-+            |
///      |                 +---------------------------lost----------------+
///      +------------------failed, first attempt or last rung
///
/// A remote server that was connected leaves `resting` by itself, for single quiet attempts. Those,
/// and attempts after a refused login, do not ask the breaker.
class reconnect_backoff_plan {
 public:
  using action = std::variant<plan_action::ask_permit, plan_action::open,
                              plan_action::stop_retrying, plan_action::release>;
  using actions = std::vector<action>;

  /// `rules` must outlive the plan, and may change.
  explicit reconnect_backoff_plan(const reconnect_settings& rules) : rules_(rules) {}

  /// A `ticket` other than 0 is released when the demand is met or has failed.
  actions on_demand(connect_reason kind, std::uint64_t ticket);
  /// `refusal` is the breaker's reason, if it has tripped.
  actions on_permit(std::uint64_t attempt, const std::optional<std::string>& refusal);
  actions on_attempt(std::uint64_t attempt, attempt_end end, const error& cause, time_point now);
  actions on_deadline(time_point now);

  /// For a remote server: from now on the ladder is followed by quiet attempts.
  void keep_trying() { keeps_trying_ = true; }

  time_point deadline() const {
    return phase_ == phase::pausing || phase_ == phase::resting ? wake_at_ : never;
  }

 private:
  enum class phase : std::uint8_t {
    resting,
    asking,
    attempting,
    lingering,
    pausing,
    connected,
    suspended
  };

  void begin(bool with_ladder, bool counted, bool reset, actions& out);
  void ask(bool counted, bool reset, actions& out);
  void try_once(bool quiet, actions& out);
  void rest(time_point now, actions& out);
  void on_failure(time_point now, actions& out);
  void on_loss(bool counted, actions& out);
  void suspend(const std::string& reason, actions& out);
  void release(std::vector<std::uint64_t>& tickets, std::optional<error> failure, actions& out);
  void release_all(const error& failure, actions& out);

  const reconnect_settings& rules_;
  phase phase_ = phase::resting;
  std::uint64_t attempt_ = 0;
  bool was_connected_ = false;
  bool in_ladder_ = false;
  bool without_probe_ = false;
  bool reset_due_ = false;
  std::size_t ladder_step_ = 0;
  /// Losses in a row between the handshake and the first tool list.
  std::size_t early_losses_ = 0;
  time_point wake_at_ = never;
  bool keeps_trying_ = false;
  bool quiet_ = false;
  milliseconds quiet_pause_{0};
  error last_error_;
  std::vector<std::uint64_t> waiting_;
  bool fresh_wanted_ = false;
  std::vector<std::uint64_t> waiting_for_next_;
};

}  // namespace troupe::protocol
