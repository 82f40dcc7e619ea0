#pragma once

#include <cstdint>
#include <optional>

#include "protocol/wire/rpc.hpp"

namespace troupe::protocol {

/// The scope that makes a call, as `services/server/calling_scope.hpp` defines it.
struct calling_scope;

/// On whose behalf a call is made.
struct call_origin {
  std::uint64_t caller = 0;
  /// A gateway's client. For a host's own calls, both numbers are 0.
  std::uint64_t client = 0;

  /// In place of a client, for the own calls of another member of a cluster.
  static constexpr std::uint64_t other_member = UINT64_MAX;

  bool operator==(const call_origin&) const = default;
};

/// Remembers who has called a server. A legacy server's question or log names no call, and may go
/// to a client only if no other could have caused it.
class recent_caller_tracker {
 public:
  void on_call(call_origin who) {
    several_ = several_ || first_.value_or(who) != who;
    first_ = first_.value_or(who);
    has_gateway_calls_ = has_gateway_calls_ || who != call_origin{};
  }

  void on_person(std::uint64_t person) {
    several_people_ = several_people_ || first_person_.value_or(person) != person;
    first_person_ = first_person_.value_or(person);
  }

  /// If so, a guess could show one person's work to another.
  bool has_several_people() const { return several_people_; }

  bool has_gateway_calls() const { return has_gateway_calls_; }

  /// Whoever made every call so far.
  std::optional<call_origin> only_caller() const { return several_ ? std::nullopt : first_; }

  /// The server may speak for a cancelled call until it answers the request `barrier`, which
  /// follows the cancellation, or a later one.
  void on_cancelled(call_origin who, request_id barrier) {
    if (who != last_canceller_) others_barrier_ = last_barrier_;
    last_canceller_ = who;
    last_barrier_ = barrier;
  }

  void on_reply(request_id id) {
    if (id >= last_barrier_) last_barrier_ = 0;
    if (id >= others_barrier_) others_barrier_ = 0;
  }

  void on_disconnect() { last_barrier_ = others_barrier_ = 0; }

  /// Whether the server may still speak for a cancelled call of anybody else.
  bool lingers_besides(call_origin who) const {
    return others_barrier_ != 0 || (last_barrier_ != 0 && who != last_canceller_);
  }

 private:
  std::optional<call_origin> first_;
  bool several_ = false;
  bool has_gateway_calls_ = false;
  std::optional<std::uint64_t> first_person_;
  bool several_people_ = false;
  call_origin last_canceller_;
  request_id last_barrier_ = 0;
  request_id others_barrier_ = 0;
};

}  // namespace troupe::protocol
