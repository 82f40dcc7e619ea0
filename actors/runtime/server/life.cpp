// The server actor itself: its start, its settings, its clock and its end.

#include <algorithm>

#include "actors/runtime/server/state.hpp"
#include "actors/caf/crowd_monitor.hpp"
#include "config/policy/sharing.hpp"

namespace troupe::actors {

server_actor spawn_server(caf::actor_system& system, server_setup setup) {
  return spawn_actor<server_state>(system, std::move(setup));
}

server_state::server_state(pointer actor, server_setup setup)
    : actor_state(actor),
      address_(actor->address()),
      setup_(std::move(setup)),
      memory_(setup_.outside, setup_.spec->memory_key),
      was_connected_(setup_.restarts > 0),
      facts_(setup_.inherited),
      tools_(facts_.offer, setup_.restarts),
      is_known_stateless_(configuration::state_kind_of(setup_.spec->entry) !=
                          protocol::server_state_kind::stateful),
      is_copy_on_write_(protocol::isolation_of(configuration::share_of(setup_.spec->entry),
                                               protocol::server_state_kind::stateful,
                                               false) != protocol::isolation::none),
      writes_(facts_.writers),
      argument_bytes_(setup_.outside->budget),
      calls_(*this, *this, rules_) {
  facts_.restarts = setup_.restarts;
  facts_.owner.reset();
  apply(*setup_.rules);
  memory_.recall(rules_.tool_cache_lifetime, [me = self()](transports::server_memory recalled) {
    post(me, memory_recalled{std::move(recalled)});
  });
}

server_state::~server_state() {
  for (const auto& [id, scope] : callers_) leave_monitors(scope.address(), address_);
  for (const auto& [address, wanted] : followers_)
    if (const auto follower = caf::actor_cast<gateway_actor>(address)) demonitor(follower);
}

void server_state::on(introduce& message) {
  scheduler_ = std::move(message.scheduler);
  begin_if_ready();
}

void server_state::on(memory_recalled& message) {
  recalled_ = true;
  auto cached = memory_.adopt(message.memory);
  if (cached && !facts_.offer) take_tools(std::move(*cached), message.memory.instructions, true);
  if (facts_.offer && facts_.offer->cached) memory_.recall_lists(facts_);
  facts_.is_modern = facts_.is_modern || memory_.era() == protocol::era::modern;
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
  if (term == 0 || setup_.outside->lease->term() == term) return false;
  const error cause{errc::connection_lost, "was stopped because the lease of its node ran out"};
  end_with(cause);
  return true;
}

void server_state::on(retune& change) {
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

void server_state::on(wind_down& order) {
  winds_down_ = true;
  if (link_) link_->connection().announce_end();
  if (order.ticket == 0) return;
  returning_ = return_reason::winding_down;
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
  send(setup_.supervisor, errands_done{0, {order.ticket}, std::string{}});
}

void server_state::on(stop& /*order*/) {
  if (quit_without_lease()) return;
  end_with({errc::cancelled, "was stopped"});
}

void server_state::end_with(const error& cause) {
  calls_.cancel_all(cause);
  close_link(cause, {});
  // Nobody needs to hear whose state the process had.
  writes_.take_change();
  facts_changed_ = false;
  quit();
}

void server_state::settle() {
  settle_detached_questions();
  if (link_) {
    calls_.set_delayed(link_->session().delays_calls(), now());
    const auto& opened = link_->session().opening().outcome();
    if (opened && !*opened) {
      memory_.remember(protocol::era::unknown);
      end_attempt(protocol::attempt_end::failed, opened->error());
    } else if (doomed_) {
      end_attempt(protocol::attempt_end::failed, *doomed_);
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
  if (stop order; winds_down_ && calls_.size() == 0) on(order);
}

time_point server_state::deadline() const {
  return std::min({startup_deadline_, calls_.deadline(), liveness_.deadline(),
                   link_ ? link_->session().deadline() : never});
}

void server_state::on_time() {
  if (quit_without_lease()) return;
  if (link_) link_->session().on_time(now());
  if (startup_deadline_ <= now()) on_startup_timeout();
  if (calls_.on_time(now())) want_connection();
  if (liveness_.deadline() <= now()) check_liveness();
}

}  // namespace troupe::actors
