#pragma once

#include <cstdint>

#include "protocol/client/rpc_writer.hpp"

namespace troupe::protocol {

/// Makes calls wait until a legacy server can be expected to have applied its first roots.
///
/// Such a server asks for them after its handshake and applies them in the background, and MCP has
/// no word for "done". A call that came sooner would resolve its paths in another folder. So calls
/// wait for the answer, for a ping behind it, and then for a moment. Each wait has a limit.
class roots_barrier {
 public:
  /// Only the first request counts, and not if a call may have caused it.
  void on_asked(bool is_in_call, time_point now);
  void on_answered(rpc_writer& out, time_point now);
  /// Whether the reply was to the ping.
  bool on_reply(request_id id, time_point now);
  void on_deadline(time_point now);

  time_point deadline() const { return wait_until_; }
  bool delays_calls() const { return wait_until_ != never; }

 private:
  enum class phase : std::uint8_t { unasked, asked, answered };

  phase phase_ = phase::unasked;
  request_id ping_ = 0;
  time_point wait_until_ = never;
};

}  // namespace troupe::protocol
