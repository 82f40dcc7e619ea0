// The server actor itself: its start, its settings, its commands, its timer and its end.

#include <algorithm>

#include "actors/runtime/server/state.hpp"

namespace troupe::actors {
namespace {

result<std::string> outcome_of(const std::optional<error>& failure) {
  return failure ? result<std::string>{*failure} : std::string{};
}

}  // namespace

server_actor spawn_server(caf::actor_system& system, server_setup setup) {
  return spawn_actor<server_state>(system, std::move(setup));
}

server_state::server_state(pointer actor, server_setup setup)
    : actor_state(actor),
      setup_(std::move(setup)),
      was_connected_(setup_.restarts > 0),
      observer_(setup_.io->observe ? setup_.io->observe(setup_.copy, *setup_.spec) : nullptr),
      cache_(setup_.io, setup_.spec->cache_key),
      reporter_(actor, setup_, cache_),
      lists_(actor, setup_, cache_, reporter_),
      guard_(*setup_.spec, reporter_),
      callers_(actor->address()),
      questions_(actor, setup_.supervisor, callers_, calls_),
      credentials_(actor, setup_, questions_, calls_),
      argument_bytes_(setup_.io->budget),
      calls_(*this, questions_, rules_) {
  apply(*setup_.rules);
  cache_.load(rules_.tool_cache_lifetime, [me = self()](transports::server_record stored) {
    send_anonymously(me, cache_loaded{std::move(stored)});
  });
}

void server_state::on(set_scheduler& message) {
  scheduler_ = std::move(message.scheduler);
  begin_if_ready();
}

void server_state::on(cache_loaded& message) {
  is_cache_loaded_ = true;
  lists_.restore(message.cached);
  begin_if_ready();
}

void server_state::begin_if_ready() {
  if (!is_cache_loaded_ || !scheduler_) return;
  reporter_.start();
  for (const auto& resume : std::exchange(postponed_, {})) resume();
}

void server_state::on(update_settings& change) {
  setup_.rules = change.rules;
  apply(*change.rules);
  update_subscriptions();
}

void server_state::apply(const settings& rules) {
  const auto& entry = setup_.spec->entry;
  rules_ = rules;
  if (entry.startup_timeout) rules_.startup_timeout = entry.startup_timeout;
  rules_.tool_timeout = entry.tool_timeout.value_or(rules.tool_timeout);
  rules_.relayed_tool_timeout = entry.tool_timeout.value_or(rules.relayed_tool_timeout);
}

void server_state::on(server_command& command) {
  if (postpone(command)) return;
  result<std::string> outcome;
  if (command.is_start()) {
    const bool is_lazy =
        setup_.spec->entry.lazy || command.kind == server_command_kind::start_if_uncached;
    const bool can_wait = is_lazy && lists_.tools().offer()->cached;
    if (facts().status == server_status::idle && !can_wait) want_connection();
  } else if (command.kind == server_command_kind::read_log) {
    outcome = cache_.log_with(connection_ ? connection_->transport().diagnostics() : "");
  } else if (facts().status == server_status::connected) {
    return list_waiters_.add(command.ticket, command.lists,
                             command.kind == server_command_kind::refresh_lists, session(), now());
  } else {
    outcome = facts().failure.value_or(error{errc::unreachable, "is not connected"});
  }
  send_reports();
  reporter_.finish_commands({command.ticket}, std::move(outcome));
}

void server_state::on(plan::release& order) {
  if (postpone(order)) return;
  send_reports();
  reporter_.finish_commands(std::move(order.tickets), outcome_of(order.failure));
}

void server_state::send_reports() {
  reporter_.flush();
  if (connection_) answer_list_waiters(list_waiters_.take_finished(session()));
}

void server_state::answer_list_waiters(const list_load_waiters::finished& done) {
  for (const auto& [ticket, failure] : done)
    reporter_.finish_commands({ticket}, outcome_of(failure));
}

void server_state::on(drain_server& order) {
  is_draining_ = true;
  if (connection_) connection_->transport().announce_end();
  if (order.ticket == 0) return;
  returning_ = is_entry_replaced_ ? return_reason::new_entry : return_reason::draining;
  calls_.cancel_waiting({errc::cancelled, "was replaced"});
  returning_ = return_reason::none;
  // No workspace is left to carry the host's answer.
  for (const auto question : questions_.questions_with_host())
    refuse_question(question, {errc::cancelled, "the server is being replaced"});
  guard_.report_writers();
  reporter_.finish_commands({order.ticket}, std::string{});
}

void server_state::on(stop& /*order*/) {
  if (!quit_without_lease()) end_with({errc::cancelled, "was stopped"});
}

/// On a node, another copy may run once the lease has ended. So this check comes before anything
/// that could write to the server or pass on its answer.
bool server_state::quit_without_lease() {
  const auto term = setup_.spec->lease_term;
  if (term == 0 || setup_.io->lease->term() == term) return false;
  end_with({errc::connection_lost, "was stopped because the lease of its node ran out"});
  return true;
}

void server_state::end_with(const error& cause) {
  calls_.cancel_all(cause);
  close_connection(cause, {});
  // The supervisor must keep the last report, which says whose state the process had.
  guard_.writes().take_change();
  reporter_.discard_changes();
  quit();
}

void server_state::after_message() {
  if (is_entry_replaced_) return_calls_for_new_entry();
  for (const auto question : questions_.reattach())
    refuse_question(question,
                    {errc::denied, "the gateway cannot tell which client this request is for"});
  if (connection_) {
    calls_.set_delayed(session().delays_calls(), now());
    const auto& opened = session().opening().outcome();
    if (opened && !*opened) {
      cache_.save(protocol::era::unknown);
      end_attempt(protocol::attempt_end::failed, opened->error());
    } else if (attempt_.pending_failure) {
      end_attempt(protocol::attempt_end::failed, *attempt_.pending_failure);
    } else if (liveness_.is_silent()) {
      check_liveness();
    } else if (std::exchange(has_tool_call_ended_, false)) {
      reload_tools_if_long_stale();
    }
  }
  // A call can start to wait for a connection later, after a login or between two polls of its
  // task.
  if (facts().status == server_status::suspended && facts().failure)
    calls_.cancel_waiting(*facts().failure);
  guard_.report_writers();
  send_reports();
  if (stop order; is_draining_ && calls_.size() == 0) on(order);
}

time_point server_state::deadline() const {
  return std::min({attempt_.startup_deadline, calls_.deadline(), liveness_.deadline(),
                   guard_.release_time(), lists_.deadline(),
                   connection_ ? connection_->session().deadline() : never});
}

void server_state::on_deadline() {
  if (quit_without_lease()) return;
  if (connection_) session().on_deadline(now());
  if (attempt_.startup_deadline <= now()) on_startup_timeout();
  if (calls_.on_deadline(now())) want_connection();
  if (liveness_.deadline() <= now()) check_liveness();
  if (lists_.deadline() <= now()) flush_subscription_changes();
  restart_if_owner_left();
}

}  // namespace troupe::actors
