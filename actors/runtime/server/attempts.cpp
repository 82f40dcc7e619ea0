// The server actor's connections: opening one, renewing its credentials, and each way of ending.

#include "actors/runtime/server/state.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

using protocol::attempt_end;
using protocol::era;
using namespace std::chrono_literals;

void server_state::want_connection() {
  // A client that has just been moved to this copy can call before the scheduler is known.
  if (!reporter_.is_started()) {
    postponed_.emplace_back([this] { want_connection(); });
    return;
  }
  if (facts().status != server_status::idle && facts().status != server_status::failed &&
      facts().status != server_status::needs_auth)
    return;
  show_connecting(facts().failure);
  send(scheduler_, connection_wanted{});
}

void server_state::show_connecting(std::optional<error> failure) {
  reporter_.set_status(was_connected_ ? server_status::reconnecting : server_status::connecting,
                       std::move(failure));
}

void server_state::on(plan::open& order) {
  if (postpone(order)) return;
  close_connection({errc::connection_lost, "was restarted on request"}, {});
  attempt_ = {.number = order.attempt,
              .without_probe = order.without_probe,
              .is_quiet = order.quiet,
              .is_first_launch = order.status == server_status::connecting && !is_remote(),
              .began = now(),
              .startup_deadline = protocol::expiry(now(), startup_timeout_of(rules_))};
  if (!attempt_.is_quiet)
    reporter_.set_status(
        order.status, facts().status == server_status::suspended ? std::nullopt : facts().failure);
  if (!setup_.spec->entry.node.empty())
    return end_attempt(attempt_end::failed,
                       {errc::config,
                        "is to run on a node, but this host is not the coordinator of a "
                        "cluster (see --join and --tls-dir)"});
  // After a server actor has failed, the new one's scheduler counts from 1 again.
  const bool is_first = order.attempt == 1 && setup_.restarts == 0;
  credentials_.request_launch((!is_first || setup_.runs_commands_afresh) && !order.without_probe);
}

void server_state::on(launch_resolved& resolved) {
  if (!credentials_.is_open(resolved.ticket)) return;
  if (resolved.launch) {
    cache_.add_secrets(resolved.launch->secrets);
    if (observer_) observer_->on_secrets(cache_.secrets());
    attempt_.withheld_note = resolved.launch->withheld_note;
  }
  if (credentials_.start_launch_hook(resolved)) return;
  if (credentials_.finish_launch(resolved.ticket)) return open(resolved.launch);
  // A refusal names no call. If all are on their last try, no answer of the host's would be used.
  credentials_.finish_renewal(resolved, connection_->transport(),
                              challenged_calls_ == 0 || challenged_calls_ < calls_.size());
}

void server_state::open(const result<protocol::launch>& launch) {
  if (quit_without_lease()) return;
  if (!launch) return end_attempt(attempt_end::failed, launch.error());
  auto target = *launch;
  if (setup_.spec->lease_term != 0) target.lease = setup_.io->lease->descriptor();
  target.lineage = setup_.spec->project_dir + '\0' + setup_.spec->entry.name;
  target.session_holds_state = state_ends_with_connection(setup_.spec->entry);
  transports::connection_handlers handlers{
      [me = self(), attempt = attempt_.number](std::vector<protocol::frame> frames,
                                               std::size_t cost) {
        send_anonymously(me, frames_arrived{attempt, std::move(frames), cost});
      },
      [me = self(), attempt = attempt_.number](transports::connection_end end) {
        send_anonymously(me, connection_ended{attempt, std::move(end)});
      },
      [me = self(), attempt = attempt_.number](transports::credentials_request need) {
        send_anonymously(me, credentials_wanted{attempt, std::move(need)});
      }};
  const bool old_transport = launch->transport == transport_kind::sse;
  // Over HTTP, the probe also has to wait for the connection.
  const auto connecting = is_remote() && rules_.probe_timeout.count() > 0 ? 3s : 0s;
  protocol::handshake_plan opening{
      setup_.spec->entry.protocol,
      attempt_.without_probe || old_transport ? era::legacy : cache_.era(),
      rules_.probe_timeout + connecting};
  auto client = setup_.spec->client;
  const bool has_own_roots = client.roots == protocol::roots_source::project ||
                             client.roots == protocol::roots_source::fixed;
  if (has_own_roots && !launch->roots.empty()) client.root_list = protocol::roots_of(launch->roots);
  if (facts().credentials_digest != launch->credentials_digest)
    reporter_.edit().credentials_digest = launch->credentials_digest;
  reporter_.edit_quietly().roots = client.root_list;
  connection_ = std::make_unique<server_connection>(
      setup_.io->connector->open(target, rules_, std::move(handlers)), questions_,
      static_cast<session_listener&>(*this), std::move(client), std::move(opening), rules_, now());
}

void server_state::on_established(const protocol::server_identity& identity, era verdict) {
  cache_.save(verdict);
  lists_.on_session_established(identity, is_remote() && verdict == era::modern);
  auto& known = reporter_.edit_quietly();
  known.revision = identity.revision;
  known.is_modern = session().out().modern();
  known.capabilities = identity.capabilities;
}

void server_state::on_connected() {
  attempt_.startup_deadline = never;
  reporter_.edit_quietly().may_be_installing = false;
  reporter_.edit_quietly().process = connection_->transport().process_id();
  reporter_.edit_quietly().connected_at = setup_.io->wall_clock();
  was_connected_ = true;
  attempt_.is_quiet = false;
  reporter_.set_status(server_status::connected, std::nullopt);
  reporter_.log(log_level::info, "connected, with MCP " + facts().revision);
  send(scheduler_, attempt_ended{attempt_.number, attempt_end::connected, {}, is_remote()});
  guard_.writes().on_process_started();
  if (observer_) observer_->on_connected(connection_->transport().process_id());
  if (!log_level_.empty()) session().set_log_level(log_level_, now());
  calls_.set_delayed(session().delays_calls(), now());
  calls_.connect(session().out(), now());
}

void server_state::on(credentials_wanted& wanted) {
  if (wanted.attempt == attempt_.number) credentials_.request_renewal(wanted.need);
}

void server_state::on(credentials_changed& /*message*/) {
  const auto status = facts().status;
  if (status == server_status::idle || status == server_status::suspended) return;
  calls_.forget_reads();
  if (is_remote() && connection_) return connection_->transport().restart_session();
  // An attempt that has not connected yet asks for credentials again if it is refused.
  if (is_remote() && attempt_.number != 0) return;
  if (status == server_status::needs_auth || status == server_status::failed)
    show_connecting(std::nullopt);
  send(scheduler_, connection_wanted{protocol::connect_reason::fresh});
}

void server_state::on_challenge(const std::string& www_authenticate) {
  send(setup_.credentials, challenge_seen{setup_.spec, www_authenticate});
}

bool server_state::on_challenge_met() {
  if (facts().status != server_status::connected) {
    want_connection();
    return false;
  }
  if (is_remote())
    connection_->transport().restart_session();
  else
    send(scheduler_, connection_wanted{protocol::connect_reason::reconnect});
  return is_remote();
}

void server_state::on(connection_ended& ended) {
  if (ended.attempt != attempt_.number || quit_without_lease()) return;
  auto end = attempt_end::failed;
  const bool was_up = facts().status == server_status::connected;
  // A remote server that cannot be reached for its first list has not crashed.
  if (is_remote() ? was_up : session().established())
    end = ended.end.blameless ? attempt_end::outdated : attempt_end::lost;
  else if (ended.end.met_predecessor)
    end = attempt_end::met_predecessor;
  else if (!is_remote() && ended.end.started && session().opening().probe_is_suspect())
    end = attempt_end::died_on_probe;
  const std::set unsent(ended.end.unsent.begin(), ended.end.unsent.end());
  // The server may have been upgraded, so its era is probed again.
  if (ended.end.blameless) cache_.save(era::unknown);
  end_attempt(
      end,
      {ended.end.code.value_or(was_up ? errc::connection_lost : errc::unreachable),
       ended.end.cause},
      [&](protocol::request_id id) { return id > ended.end.highest_id || unsent.contains(id); });
}

void server_state::on_startup_timeout() {
  const auto waited =
      std::chrono::duration_cast<milliseconds>(attempt_.startup_deadline - attempt_.began);
  const char* awaited = credentials_.awaits_launch_hook() ? "the host's on_launch"
                        : !connection_                    ? "its credentials"
                        : session().established()         ? "its tool list"
                                                          : "an answer to the handshake";
  const error cause{errc::timeout, "timed out after " + protocol::describe(waited) +
                                       " waiting for " + awaited + " (startupTimeoutMs)"};
  reporter_.edit_quietly().timed_out = !attempt_.is_quiet;
  calls_.cancel_waiting(explain(cause));
  // A first launch may still be downloading itself.
  const auto last_chance = protocol::expiry(attempt_.began, rules_.first_launch_timeout);
  if (!std::exchange(attempt_.is_first_launch, false) || rules_.startup_timeout || !connection_ ||
      last_chance <= now()) {
    cache_.save(era::unknown);
    return end_attempt(attempt_end::timed_out, cause);
  }
  attempt_.startup_deadline = last_chance;
  reporter_.edit().may_be_installing = true;
  reporter_.set_status(server_status::reconnecting, explain(cause));
  send(scheduler_, attempt_ended{attempt_.number, attempt_end::slow, explain(cause)});
}

void server_state::ping() {
  auto& out = session().out();
  out.request(out.modern() ? "server/discover" : "ping");
}

void server_state::check_liveness() {
  using step = protocol::hang_detector::step;
  const auto next = liveness_.on_deadline(now());
  if (next == step::first_ping) ping();
  // Some servers that work ignore a ping.
  if (next == step::second_ping) session().out().request("tools/list");
  if (!liveness_.is_silent() || reporter_.awaits_credit() ||
      calls_.any_in_flight_before(liveness_.oldest_abandoned()))
    return;
  end_attempt(attempt_end::lost,
              {errc::connection_lost, "was replaced, because it sent nothing for " +
                                          protocol::describe(rules_.unresponsive) +
                                          " despite pings (unresponsiveMs)"});
}

void server_state::end_attempt(attempt_end end, error cause,
                               const protocol::unsent_test& is_unsent) {
  const auto attempt = attempt_.number;
  if (setup_.is_second_copy && !was_connected_ && connection_ && !is_remote())
    cause.message +=
        "; another client has a copy of it that runs, so if it can run only once, give its entry "
        "\"share\": \"project\"";
  cause = explain(std::move(cause));
  cause.delivery = delivery::not_sent;
  if (end == attempt_end::died_on_probe) {
    cache_.save(era::unknown);
    reporter_.log(log_level::debug, "exited on server/discover; starting it again without");
  } else if (attempt_.is_quiet || end == attempt_end::met_predecessor) {
    reporter_.log(log_level::debug, cause.message);
  } else {
    // Whether a failed attempt is the last is for the scheduler to say.
    reporter_.set_status(end == attempt_end::failed ? facts().status : server_status::reconnecting,
                         cause);
    reporter_.log(log_level::info, cause.message);
  }
  // The calls fail after the status has changed, so that a caller who then waits for `connected`
  // does not see the old status.
  if (close_connection(cause, is_unsent) && end == attempt_end::lost)
    end = attempt_end::lost_on_retry;
  // An actor that replaces a failed one knows from the revision whether the server ever answered.
  const bool has_answered = was_connected_ && !facts().revision.empty();
  send(scheduler_, attempt_ended{attempt, end, std::move(cause), is_remote() && has_answered});
}

/// Returns whether a call was on its second try.
bool server_state::close_connection(const error& cause, const protocol::unsent_test& is_unsent) {
  attempt_.number = 0;
  attempt_.startup_deadline = never;
  attempt_.pending_failure.reset();
  if (facts().may_be_installing) reporter_.edit().may_be_installing = false;
  credentials_.cancel_all();
  if (!connection_) return false;
  if (observer_) observer_->on_disconnected();
  liveness_ = {};
  reporter_.forget_credit();
  guard_.on_connection_closed();
  const bool second_try = calls_.disconnect(cause, is_unsent, now());
  cache_.append_log(connection_->transport().diagnostics());
  connection_.reset();
  reporter_.edit_quietly().subscriptions = nullptr;
  answer_list_waiters(list_waiters_.take_all(cause));
  return second_try;
}

/// Adds what the server wrote to stderr, and masks its secrets.
error server_state::explain(error cause) const {
  cause = cache_.redact(std::move(cause));
  if (connection_ && facts().status != server_status::connected)
    cause.message += attempt_.withheld_note;
  if (connection_)
    cause.message = protocol::with_stderr(std::move(cause.message),
                                          cache_.redact(connection_->transport().diagnostics()));
  return cause;
}

void server_state::on(plan::stop_retrying& order) {
  if (postpone(order)) return;
  close_connection(order.cause, {});
  if (order.cause.code == errc::connection_lost) order.cause.code = errc::unreachable;
  if (!std::exchange(attempt_.is_quiet, false) || order.status != facts().status)
    reporter_.set_status(order.status, order.cause);
  calls_.cancel_waiting(order.cause);
}

}  // namespace troupe::actors
