#include "protocol/client/roots_barrier.hpp"

namespace troupe::protocol {
namespace {

constexpr std::chrono::seconds wait_for_peer{2};
/// The reference filesystem server needs a few milliseconds to look at each folder.
constexpr std::chrono::milliseconds wait_after_ping{100};

}  // namespace

void roots_barrier::on_asked(bool is_in_call, time_point now) {
  if (phase_ != phase::unasked) return;
  phase_ = is_in_call ? phase::answered : phase::asked;
  if (!is_in_call) wait_until_ = now + wait_for_peer;
}

void roots_barrier::on_answered(rpc_writer& out, time_point now) {
  if (phase_ != phase::asked) return;
  phase_ = phase::answered;
  ping_ = out.request("ping");
  wait_until_ = now + wait_for_peer;
}

bool roots_barrier::on_reply(request_id id, time_point now) {
  if (id != ping_) return false;
  if (delays_calls()) wait_until_ = now + wait_after_ping;
  return true;
}

void roots_barrier::on_deadline(time_point now) {
  if (wait_until_ <= now) wait_until_ = never;
}

}  // namespace troupe::protocol
