#include "protocol/lifecycle/reconnect_backoff_plan.hpp"

#include <algorithm>
#include <utility>

#include "protocol/lifecycle/error_context.hpp"

namespace troupe::protocol {
namespace {

/// Trying again would only be refused again.
bool is_about_credentials(const error& cause) {
  return cause.code == errc::needs_auth || cause.code == errc::denied;
}

}  // namespace

auto reconnect_backoff_plan::on_demand(connect_reason kind, std::uint64_t ticket) -> actions {
  actions out;
  const bool manual = kind == connect_reason::reconnect || kind == connect_reason::fresh;
  const bool after_this = kind == connect_reason::fresh && phase_ == phase::attempting;
  fresh_wanted_ = fresh_wanted_ || after_this;
  if (ticket != 0) (after_this ? waiting_for_next_ : waiting_).push_back(ticket);
  was_connected_ = was_connected_ || kind == connect_reason::restart;
  if (manual) early_losses_ = 0;
  if (kind == connect_reason::trial && (phase_ == phase::resting || phase_ == phase::suspended)) {
    early_losses_ = 0;
    begin(false, false, true, out);
    return out;
  }

  switch (phase_) {
    case phase::asking:
    case phase::attempting:
    case phase::pausing:
      reset_due_ = reset_due_ || manual;
      break;
    case phase::resting:
      if (kind == connect_reason::connection && is_about_credentials(last_error_))
        try_once(false, out);
      else
        begin(was_connected_, was_connected_ && kind == connect_reason::connection, manual, out);
      break;
    case phase::lingering:
    case phase::connected:
    case phase::suspended:
      if (manual)
        begin(was_connected_ || phase_ == phase::lingering, false, true, out);
      else if (phase_ == phase::connected)
        release(waiting_, std::nullopt, out);
      else if (phase_ == phase::suspended)
        release(waiting_, last_error_, out);
      break;
  }
  return out;
}

auto reconnect_backoff_plan::on_permit(std::uint64_t attempt,
                                       const std::optional<std::string>& refusal) -> actions {
  actions out;
  if (attempt != attempt_ || phase_ != phase::asking) return out;
  if (refusal && reset_due_) {
    ask(false, true, out);
  } else if (refusal) {
    suspend(*refusal, out);
  } else {
    phase_ = phase::attempting;
    out.emplace_back(plan_action::open{
        attempt_, in_ladder_ ? server_status::reconnecting : server_status::connecting,
        without_probe_});
  }
  return out;
}

auto reconnect_backoff_plan::on_attempt(std::uint64_t attempt, attempt_end end, const error& cause,
                                        time_point now) -> actions {
  actions out;
  if (attempt != attempt_) return out;
  if (end != attempt_end::connected) last_error_ = cause;
  if (end != attempt_end::connected && (quiet_ || is_about_credentials(cause))) {
    rest(now, out);
    return out;
  }
  switch (end) {
    case attempt_end::connected:
      phase_ = phase::connected;
      was_connected_ = true;
      early_losses_ = 0;
      quiet_ = false;
      quiet_pause_ = {};
      release(waiting_, std::nullopt, out);
      if (fresh_wanted_) begin(true, false, true, out);
      break;
    case attempt_end::died_on_probe:
    case attempt_end::met_predecessor:
      in_ladder_ = in_ladder_ || phase_ == phase::lingering;
      without_probe_ = without_probe_ || end == attempt_end::died_on_probe;
      ask(false, false, out);
      break;
    case attempt_end::slow:
      phase_ = phase::lingering;
      release(waiting_, cause, out);
      if (fresh_wanted_) begin(true, false, true, out);
      break;
    case attempt_end::timed_out:
      release(waiting_, cause, out);
      if (in_ladder_)
        on_failure(now, out);
      else
        begin(true, true, false, out);
      break;
    case attempt_end::failed:
      if (phase_ == phase::lingering)
        begin(true, true, false, out);
      else
        on_failure(now, out);
      break;
    case attempt_end::lost:
    case attempt_end::lost_on_retry:
    case attempt_end::outdated:
      on_loss(end == attempt_end::lost, out);
      break;
  }
  return out;
}

auto reconnect_backoff_plan::on_deadline(time_point now) -> actions {
  actions out;
  if (now >= deadline()) phase_ == phase::resting ? try_once(true, out) : ask(false, false, out);
  return out;
}

void reconnect_backoff_plan::begin(bool with_ladder, bool counted, bool reset, actions& out) {
  in_ladder_ = with_ladder;
  ladder_step_ = 0;
  without_probe_ = false;
  ask(counted, reset, out);
}

void reconnect_backoff_plan::ask(bool counted, bool reset, actions& out) {
  phase_ = phase::asking;
  quiet_ = false;
  fresh_wanted_ = false;
  for (const auto ticket : std::exchange(waiting_for_next_, {})) waiting_.push_back(ticket);
  out.emplace_back(
      plan_action::ask_permit{++attempt_, counted, std::exchange(reset_due_, false) || reset});
}

void reconnect_backoff_plan::try_once(bool quiet, actions& out) {
  phase_ = phase::attempting;
  in_ladder_ = without_probe_ = false;
  quiet_ = quiet;
  out.emplace_back(plan_action::open{
      ++attempt_, was_connected_ ? server_status::reconnecting : server_status::connecting, false,
      quiet});
}

void reconnect_backoff_plan::on_failure(time_point now, actions& out) {
  without_probe_ = false;
  if (in_ladder_ && ladder_step_ < rules_.ladder.size()) {
    phase_ = phase::pausing;
    wake_at_ = std::max(now, now + rules_.ladder[ladder_step_++]);
    return;
  }
  rest(now, out);
}

void reconnect_backoff_plan::rest(time_point now, actions& out) {
  if (fresh_wanted_) {
    release(waiting_, last_error_, out);
    return begin(was_connected_, false, true, out);
  }
  phase_ = phase::resting;
  if (std::exchange(quiet_, false) || quiet_pause_.count() == 0)
    quiet_pause_ = std::max(rules_.retry_base, std::min(quiet_pause_ * 2, rules_.retry_max));
  const bool retries = keeps_trying_ && rules_.retry_base.count() > 0;
  wake_at_ = retries && !is_about_credentials(last_error_) ? expiry(now, quiet_pause_) : never;
  out.emplace_back(plan_action::stop_retrying{
      last_error_.code == errc::needs_auth ? server_status::needs_auth : server_status::failed,
      last_error_});
  release_all(last_error_, out);
}

void reconnect_backoff_plan::on_loss(bool counted, actions& out) {
  was_connected_ = true;
  // A server that starts slowly could otherwise do this for ever, below the breaker's rate.
  if (phase_ != phase::connected && ++early_losses_ > rules_.burst_limit && !fresh_wanted_)
    return suspend(std::to_string(early_losses_) + " exits in a row just after the handshake", out);
  begin(true, counted, false, out);
}

void reconnect_backoff_plan::suspend(const std::string& reason, actions& out) {
  phase_ = phase::suspended;
  last_error_ = suspension(reason, last_error_);
  out.emplace_back(plan_action::stop_retrying{server_status::suspended, last_error_});
  release_all(last_error_, out);
}

void reconnect_backoff_plan::release(std::vector<std::uint64_t>& tickets,
                                     std::optional<error> failure, actions& out) {
  if (!tickets.empty())
    out.emplace_back(plan_action::release{std::exchange(tickets, {}), std::move(failure)});
}

void reconnect_backoff_plan::release_all(const error& failure, actions& out) {
  release(waiting_, failure, out);
  release(waiting_for_next_, failure, out);
}

}  // namespace troupe::protocol
