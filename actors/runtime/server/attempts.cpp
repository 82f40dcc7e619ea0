// The server actor's connections: opening one, and what each way of ending means.

#include "actors/runtime/server/state.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

using protocol::attempt_end;
using protocol::era;

void server_state::want_connection() {
  // A client that has just been moved to this copy can call before the scheduler is known.
  if (!is_ready()) {
    postponed_.emplace_back([this] { want_connection(); });
    return;
  }
  if (facts_.status != server_status::idle && facts_.status != server_status::failed &&
      facts_.status != server_status::needs_auth)
    return;
  set_status(was_connected_ ? server_status::reconnecting : server_status::connecting,
             facts_.failure);
  send(scheduler_, connection_wanted{});
}

void server_state::on(plan::open& order) {
  if (postpone(order)) return;
  close_connection({errc::connection_lost, "was restarted on request"}, {});
  attempt_ = order.attempt;
  without_probe_ = order.without_probe;
  quiet_ = order.quiet;
  first_launch_ = order.status == server_status::connecting && !is_remote();
  attempt_began_ = now();
  startup_deadline_ = protocol::expiry(now(), startup_timeout_of(rules_));
  if (!quiet_)
    set_status(order.status,
               facts_.status == server_status::suspended ? std::nullopt : facts_.failure);
  if (!setup_.spec->entry.node.empty())
    return end_attempt(attempt_end::failed,
                       {errc::config,
                        "is to run on a node, but this host is not the coordinator of a "
                        "cluster (see --join and --tls-dir)"});
  // The scheduler of an actor that has taken over counts from 1 again.
  const bool is_first = order.attempt == 1 && setup_.restarts == 0;
  resolve({}, (!is_first || setup_.runs_commands_afresh) && !order.without_probe, std::nullopt);
}

void server_state::open(const result<protocol::launch>& launch) {
  if (quit_without_lease()) return;
  if (!launch) return end_attempt(attempt_end::failed, launch.error());
  auto target = *launch;
  if (setup_.spec->lease_term != 0) target.lease = setup_.io->lease->descriptor();
  target.lineage = setup_.spec->project_dir + '\0' + setup_.spec->entry.name;
  unparsed_lines_ = 0;
  announced_load_ = 0;
  transports::connection_handlers handlers{
      [me = self(), attempt = attempt_](std::vector<protocol::frame> frames, std::size_t cost) {
        send_anonymously(me, frames_arrived{attempt, std::move(frames), cost});
      },
      [me = self(), attempt = attempt_](transports::connection_end end) {
        send_anonymously(me, connection_ended{attempt, std::move(end)});
      },
      [me = self(), attempt = attempt_](transports::credentials_request need) {
        send_anonymously(me, credentials_wanted{attempt, std::move(need)});
      }};
  const bool old_transport = launch->transport == transport_kind::sse;
  // Over HTTP every request gets some answer, so silence says nothing about the era.
  protocol::handshake_plan opening{setup_.spec->entry.protocol,
                                   without_probe_ || old_transport ? era::legacy : cache_.era(),
                                   is_remote() ? milliseconds{0} : rules_.probe_timeout};
  auto client = setup_.spec->client;
  const bool has_own_roots = client.roots == protocol::roots_source::project ||
                             client.roots == protocol::roots_source::fixed;
  if (has_own_roots && !launch->roots.empty()) client.root_list = protocol::roots_of(launch->roots);
  facts_changed_ = facts_changed_ || facts_.credentials_digest != launch->credentials_digest;
  facts_.credentials_digest = launch->credentials_digest;
  facts_.roots = client.root_list;
  connection_ = std::make_unique<server_connection>(
      setup_.io->connector->open(target, rules_, std::move(handlers)),
      static_cast<question_handler&>(*this), static_cast<session_listener&>(*this),
      std::move(client), std::move(opening), rules_, now());
}

void server_state::on_established(const protocol::server_identity& identity, era verdict) {
  cache_.save(verdict);
  tools_.set_mirroring(is_remote() && verdict == era::modern);
  facts_.revision = identity.revision;
  facts_.is_modern = connection_->session().out().modern();
  facts_.capabilities = identity.capabilities;
  instructions_ = identity.instructions;
}

void server_state::on_first_tools(const result<protocol::list_items>& tools) {
  if (!tools) {
    pending_failure_ = tools.error();
    return;
  }
  startup_deadline_ = never;
  was_connected_ = true;
  quiet_ = false;
  set_status(server_status::connected, std::nullopt);
  log(log_level::info, "connected, with MCP " + facts_.revision);
  send(scheduler_, attempt_ended{attempt_, attempt_end::connected, {}, is_remote()});
  writes_.on_process_started();
  calls_.set_delayed(connection_->session().delays_calls(), now());
  calls_.connect(connection_->session().out(), now());
}

void server_state::on(connection_ended& ended) {
  if (ended.attempt != attempt_ || quit_without_lease()) return;
  const auto& session = connection_->session();
  auto end = attempt_end::failed;
  const bool was_up = facts_.status == server_status::connected;
  // A remote server that cannot be reached for its first list has not crashed.
  if (is_remote() ? was_up : session.established())
    end = ended.end.blameless ? attempt_end::outdated : attempt_end::lost;
  else if (ended.end.met_predecessor)
    end = attempt_end::met_predecessor;
  else if (!is_remote() && ended.end.started && session.opening().probe_is_suspect())
    end = attempt_end::died_on_probe;
  const std::set unsent(ended.end.unsent.begin(), ended.end.unsent.end());
  // What has taken the server's place may speak the newer era as well.
  if (ended.end.blameless) cache_.save(era::unknown);
  end_attempt(
      end,
      {ended.end.code.value_or(was_up ? errc::connection_lost : errc::unreachable),
       ended.end.cause},
      [&](protocol::request_id id) { return id > ended.end.highest_id || unsent.contains(id); });
}

void server_state::on_startup_timeout() {
  const auto waited = std::chrono::duration_cast<milliseconds>(startup_deadline_ - attempt_began_);
  const char* awaited = !connection_                           ? "its credentials"
                        : connection_->session().established() ? "its tool list"
                                                               : "an answer to the handshake";
  const error cause{errc::timeout, "timed out after " + protocol::describe(waited) +
                                       " waiting for " + awaited + " (startupTimeoutMs)"};
  facts_.timed_out = !quiet_;
  calls_.cancel_waiting(explain(cause));
  // A first launch may still be downloading itself.
  const auto last_chance = protocol::expiry(attempt_began_, rules_.first_launch_timeout);
  if (!std::exchange(first_launch_, false) || rules_.startup_timeout || !connection_ ||
      last_chance <= now()) {
    cache_.save(era::unknown);
    return end_attempt(attempt_end::timed_out, cause);
  }
  startup_deadline_ = last_chance;
  set_status(server_status::reconnecting, explain(cause));
  send(scheduler_, attempt_ended{attempt_, attempt_end::slow, explain(cause)});
}

void server_state::on_call_abandoned(protocol::request_id id) {
  liveness_.on_call_abandoned(id, now(), rules_.unresponsive);
}

void server_state::ping() {
  auto& out = connection_->session().out();
  out.request(out.modern() ? "server/discover" : "ping");
}

void server_state::check_liveness() {
  using step = protocol::liveness::step;
  const auto next = liveness_.on_deadline(now());
  if (next == step::first_ping) ping();
  // Some servers that work ignore a ping.
  if (next == step::second_ping) connection_->session().out().request("tools/list");
  if (!liveness_.is_silent() || unreturned_credit_ > 0 ||
      calls_.any_in_flight_before(liveness_.oldest_abandoned()))
    return;
  end_attempt(attempt_end::lost,
              {errc::connection_lost, "was replaced, because it sent nothing for " +
                                          protocol::describe(rules_.unresponsive) +
                                          " despite pings (unresponsiveMs)"});
}

void server_state::end_attempt(attempt_end end, error cause,
                               const protocol::unsent_test& is_unsent) {
  const auto attempt = attempt_;
  if (setup_.is_second_copy && !was_connected_ && connection_ && !is_remote())
    cause.message +=
        "; another client has a copy of it that runs, so if it can run only once, give its entry "
        "\"share\": \"project\"";
  cause = explain(std::move(cause));
  cause.delivery = delivery::not_sent;
  if (end == attempt_end::died_on_probe) {
    cache_.save(era::unknown);
    log(log_level::debug, "exited on server/discover; starting it again without");
  } else if (quiet_ || end == attempt_end::met_predecessor) {
    log(log_level::debug, cause.message);
  } else {
    // Whether a failed attempt is the last is for the scheduler to say.
    set_status(end == attempt_end::failed ? facts_.status : server_status::reconnecting, cause);
    log(log_level::info, cause.message);
  }
  // After the status, so that a caller who hears of the loss and then waits finds it changed.
  if (close_connection(cause, is_unsent) && end == attempt_end::lost)
    end = attempt_end::lost_on_retry;
  // An actor that has taken over knows from the revision whether the server ever answered.
  const bool has_answered = was_connected_ && !facts_.revision.empty();
  send(scheduler_, attempt_ended{attempt, end, std::move(cause), is_remote() && has_answered});
}

/// Returns whether a call was on its second try.
bool server_state::close_connection(const error& cause, const protocol::unsent_test& is_unsent) {
  attempt_ = 0;
  startup_deadline_ = never;
  pending_failure_.reset();
  forget_resolutions();
  if (!connection_) return false;
  liveness_ = {};
  unreturned_credit_ = 0;
  writes_.on_process_ended();
  owners_scopes_.clear();
  if (std::exchange(facts_.owner, {})) facts_changed_ = true;
  const bool second_try = calls_.disconnect(cause, is_unsent, now());
  cache_.append_log(connection_->transport().diagnostics());
  connection_.reset();
  facts_.subscriptions = nullptr;
  answer_list_waiters(list_waiters_.take_all(cause));
  return second_try;
}

error server_state::explain(error cause) const {
  cause = cache_.redact(std::move(cause));
  if (connection_ && facts_.status != server_status::connected) cause.message += withheld_note_;
  if (connection_)
    cause.message = protocol::with_stderr(std::move(cause.message),
                                          cache_.redact(connection_->transport().diagnostics()));
  return cause;
}

void server_state::on(plan::stop_retrying& order) {
  if (postpone(order)) return;
  close_connection(order.cause, {});
  if (order.cause.code == errc::connection_lost) order.cause.code = errc::unreachable;
  if (!std::exchange(quiet_, false) || order.status != facts_.status)
    set_status(order.status, order.cause);
  calls_.cancel_waiting(order.cause);
}

}  // namespace troupe::actors
