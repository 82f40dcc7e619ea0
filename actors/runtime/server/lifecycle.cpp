// The server actor itself: its start, its settings, its clock and its end.

#include <algorithm>

#include "actors/caf/shared_monitor.hpp"
#include "actors/runtime/server/state.hpp"
#include "config/policy/sharing.hpp"

namespace troupe::actors {

server_actor spawn_server(caf::actor_system& system, server_setup setup) {
  return spawn_actor<server_state>(system, std::move(setup));
}

server_state::server_state(pointer actor, server_setup setup)
    : actor_state(actor),
      address_(actor->address()),
      setup_(std::move(setup)),
      cache_(setup_.io, setup_.spec->cache_key),
      was_connected_(setup_.restarts > 0),
      facts_(setup_.inherited),
      tools_(facts_.offer, setup_.restarts),
      is_known_stateless_(configuration::state_kind_of(setup_.spec->entry) !=
                          protocol::server_state_kind::stateful),
      is_copy_on_write_(protocol::isolation_of(configuration::share_of(setup_.spec->entry),
                                               protocol::server_state_kind::stateful,
                                               false) != protocol::isolation::none),
      writes_(facts_.writers),
      argument_bytes_(setup_.io->budget),
      calls_(*this, *this, rules_) {
  facts_.restarts = setup_.restarts;
  facts_.owner.reset();
  apply(*setup_.rules);
  cache_.load(rules_.tool_cache_lifetime, [me = self()](transports::server_record stored) {
    send_anonymously(me, cache_loaded{std::move(stored)});
  });
}

server_state::~server_state() {
  for (const auto& [id, scope] : callers_) remove_shared_monitor(scope.address(), address_);
  for (const auto& [address, wanted] : followers_)
    if (const auto follower = caf::actor_cast<gateway_actor>(address)) demonitor(follower);
}

void server_state::on(set_scheduler& message) {
  scheduler_ = std::move(message.scheduler);
  begin_if_ready();
}

void server_state::on(cache_loaded& message) {
  is_cache_loaded_ = true;
  auto cached = cache_.adopt(message.cached);
  if (cached && !facts_.offer) take_tools(std::move(*cached), message.cached.instructions, true);
  if (facts_.offer && facts_.offer->cached) cache_.restore_lists(facts_);
  facts_.is_modern = facts_.is_modern || cache_.era() == protocol::era::modern;
  begin_if_ready();
}

void server_state::begin_if_ready() {
  if (!is_ready()) return;
  facts_changed_ = true;
  for (const auto& resume : std::exchange(postponed_, {})) resume();
}

/// Comes before whatever could write to the server, or pass on its answer.
bool server_state::quit_without_lease() {
  const auto term = setup_.spec->lease_term;
  if (term == 0 || setup_.io->lease->term() == term) return false;
  const error cause{errc::connection_lost, "was stopped because the lease of its node ran out"};
  end_with(cause);
  return true;
}

void server_state::on(update_settings& change) {
  setup_.rules = change.rules;
  apply(*change.rules);
  follow_resources();
}

void server_state::apply(const settings& rules) {
  const auto& entry = setup_.spec->entry;
  rules_ = rules;
  if (entry.startup_timeout) rules_.startup_timeout = entry.startup_timeout;
  rules_.tool_timeout = entry.tool_timeout.value_or(rules.tool_timeout);
  rules_.relayed_tool_timeout = entry.tool_timeout.value_or(rules.relayed_tool_timeout);
}

void server_state::on(drain_server& order) {
  is_draining_ = true;
  if (connection_) connection_->transport().announce_end();
  if (order.ticket == 0) return;
  returning_ = return_reason::draining;
  calls_.cancel_waiting({errc::cancelled, "was replaced"});
  returning_ = return_reason::none;
  // No workspace is left to carry the host's answer.
  std::vector<std::uint64_t> unanswerable;
  for (const auto& [id, done] : questions_)
    if (!client_questions_.contains(id)) unanswerable.push_back(id);
  for (const auto id : unanswerable) {
    question_answered refusal{id, error{errc::cancelled, "the server is being replaced"}};
    on(refusal);
  }
  report_writers();
  send(setup_.supervisor, server_commands_done{0, {order.ticket}, std::string{}});
}

void server_state::on(stop& /*order*/) {
  if (quit_without_lease()) return;
  end_with({errc::cancelled, "was stopped"});
}

void server_state::end_with(const error& cause) {
  calls_.cancel_all(cause);
  close_connection(cause, {});
  // Nobody needs to hear whose state the process had.
  writes_.take_change();
  facts_changed_ = false;
  quit();
}

void server_state::after_message() {
  settle_detached_questions();
  if (connection_) {
    calls_.set_delayed(connection_->session().delays_calls(), now());
    const auto& opened = connection_->session().opening().outcome();
    if (opened && !*opened) {
      cache_.save(protocol::era::unknown);
      end_attempt(protocol::attempt_end::failed, opened->error());
    } else if (pending_failure_) {
      end_attempt(protocol::attempt_end::failed, *pending_failure_);
    } else if (liveness_.is_silent()) {
      check_liveness();
    } else if (std::exchange(tool_call_ended_, false)) {
      reload_tools_if_long_stale();
    }
  }
  // A call can come back from a login, or from the pause of its task, to wait for a connection.
  if (facts_.status == server_status::suspended && facts_.failure)
    calls_.cancel_waiting(*facts_.failure);
  report_writers();
  send_reports();
  if (stop order; is_draining_ && calls_.size() == 0) on(order);
}

time_point server_state::deadline() const {
  return std::min({startup_deadline_, calls_.deadline(), liveness_.deadline(),
                   connection_ ? connection_->session().deadline() : never});
}

void server_state::on_deadline() {
  if (quit_without_lease()) return;
  if (connection_) connection_->session().on_deadline(now());
  if (startup_deadline_ <= now()) on_startup_timeout();
  if (calls_.on_deadline(now())) want_connection();
  if (liveness_.deadline() <= now()) check_liveness();
}

}  // namespace troupe::actors
