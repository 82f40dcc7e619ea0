// A scope's calls: their arrival, what their servers say of them, and their end.

#include <algorithm>

#include "actors/caf/shared_monitor.hpp"
#include "actors/runtime/scope/state.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

scope_actor spawn_scope(caf::actor_system& system, scope_setup setup) {
  return spawn_actor<scope_state>(system, std::move(setup));
}

scope_state::scope_state(pointer actor, scope_setup setup)
    : actor_state(actor), address_(actor->address()), setup_(std::move(setup)) {
  send(setup_.catalog, watch_catalog{self()});
}

scope_state::~scope_state() {
  while (!calls_.empty())
    give_up(calls_.begin(), {errc::cancelled, "cancelled: the scope was closed"});
  for (const auto& server : monitored_) remove_shared_monitor(server.address(), address_);
}

void scope_state::on(call& message, promise<json_text> reply) {
  const auto bytes = message.request.body.text().size();
  if (bytes_ + bytes > setup_.max_bytes)
    return reply.deliver(error{errc::limit, "the call is over the limit of " +
                                                protocol::describe_bytes(setup_.max_bytes) +
                                                " of open calls a scope (the memory budget)"});
  bytes_ += bytes;
  if (message.gateway) gateway_ = caf::actor_cast<gateway_actor>(reply.requester());
  const auto deadline = protocol::expiry(now(), message.timeout);
  const auto added = calls_.emplace_hint(calls_.end(), ++last_ticket_,
                                         open_call{std::move(message), std::move(reply), deadline});
  if (deadline != never) deadlines_.emplace(deadline, last_ticket_);
  advance(added);
}

void scope_state::on(call_ended& ended) {
  const auto at = calls_.find(ended.ticket);
  if (at == calls_.end()) return;
  if (ended.returned != return_reason::none) return reroute(at, ended.returned);
  auto& open = at->second;
  open.has_listed = open.stage == phase::connecting && ended.outcome;
  open.stage = phase::ended;
  open.end = std::move(ended);
  advance(at);
}

void scope_state::on(call_progress& update) {
  const auto at = calls_.find(update.ticket);
  if (at == calls_.end()) return;
  update.ticket = at->second.message.ticket;
  send(caf::actor_cast<host_actor>(at->second.reply.requester()), std::move(update));
}

void scope_state::on(call_notification& log) {
  const auto at = calls_.find(log.ticket);
  if (log.ticket == 0 && gateway_) return send(gateway_, std::move(log));
  if (at == calls_.end()) return;
  log.ticket = at->second.message.ticket;
  send(caf::actor_cast<gateway_actor>(at->second.reply.requester()), std::move(log));
}

/// The server hears of a call's end by itself, so a question that comes too late needs no answer.
void scope_state::on(call_question& asked) {
  const auto at = calls_.find(asked.ticket);
  if (at == calls_.end()) return;
  if (!at->second.message.gateway) return ask_host(at->second, std::move(asked));
  asked.ticket = at->second.message.ticket;
  send(caf::actor_cast<gateway_actor>(at->second.reply.requester()), std::move(asked));
}

void scope_state::on(cancel_call& order) {
  const auto caller = sender<caf::strong_actor_ptr>();
  for (auto at = calls_.upper_bound(indexed_until_); at != calls_.end(); ++at)
    by_callers_ticket_.emplace(at->second.message.ticket, at->first);
  indexed_until_ = last_ticket_;
  for (auto same = by_callers_ticket_.lower_bound({order.ticket, 0});
       same != by_callers_ticket_.end() && same->first == order.ticket; ++same)
    if (const auto at = calls_.find(same->second); at->second.reply.requester() == caller)
      return cancel(at, {errc::cancelled, "cancelled"});
}

void scope_state::on(cancel_all_calls& /*order*/) {
  const auto caller = sender<caf::strong_actor_ptr>();
  for (auto next = calls_.begin(); next != calls_.end();)
    if (const auto at = next++; at->second.reply.requester() == caller)
      cancel(at, {errc::cancelled, "cancelled"});
}

/// A server that was stopped has answered all that it saw, so the rest can go to its successor.
void scope_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  monitored_.erase(caf::actor_cast<server_actor>(who));
  stopped_.insert(who);
  for (auto next = calls_.begin(); next != calls_.end();) {
    const auto at = next++;
    auto& open = at->second;
    if (!is_at_server(open) || open.server != who) continue;
    if (!fault.empty() && open.stage == phase::forwarded) {
      open.end = {0,
                  error{errc::connection_lost,
                        fault == link_lost ? link_lost_to(open.node)
                                           : "its actor failed: " + protocol::escape_line(fault),
                        delivery::may_have_run},
                  0, open.message.request.is_tool_call() ? highest_gate(open.server_name) : 0};
      open.stage = phase::ended;
      told_of_failure_.emplace(open.slot, open.client);
    } else {
      open.stage = phase::stalled;
    }
    advance(at);
  }
  report_earlier_losses();
}

time_point scope_state::deadline() const {
  return std::min(deadlines_.empty() ? never : deadlines_.begin()->first,
                  delayed_.empty() ? never : delayed_.begin()->first);
}

void scope_state::on_deadline() {
  while (!delayed_.empty() && delayed_.begin()->first <= now())
    if (const auto at = calls_.find(delayed_.extract(delayed_.begin()).value().second);
        at != calls_.end())
      advance(at);
  while (!deadlines_.empty() && deadlines_.begin()->first <= now()) {
    const auto at = calls_.find(deadlines_.extract(deadlines_.begin()).value().second);
    cancel(at,
           {errc::timeout, "timed out after " + protocol::describe(at->second.message.timeout)});
  }
}

void scope_state::ask_host(open_call& open, call_question asked) {
  if (asked.method.empty()) return send(setup_.host, question_withdrawn{open.slot, asked.id});
  open.questions.push_back(asked.id);
  send(setup_.host,
       question_asked{open.slot,
                      asked.id,
                      std::move(asked.asker),
                      std::move(asked.method),
                      {open.server_name, std::move(asked.params), std::move(asked.call_id)},
                      true});
}

/// Makes the tools that this call added visible to the scope, then answers it.
void scope_state::conclude(position at, const route* to) {
  auto& open = at->second;
  // A tool that one client's call has added stays hidden from the other clients of this scope.
  const bool reveals = !open.message.gateway || !open.message.gateway->sees_hidden;
  if (to != nullptr && reveals && open.end.grant > 0) {
    auto& grant = setup_.view.grants[open.slot];
    if (std::exchange(grant, std::max(grant, open.end.grant)) < open.end.grant) announce_view();
  }
  if (open.end.outcome) return finish(at, std::move(open.end.outcome));
  report_loss(open);
  const auto& failure = open.end.outcome.error();
  const bool about_launch = failure.code == errc::unreachable || failure.code == errc::suspended ||
                            failure.code == errc::connection_lost || failure.code == errc::config;
  finish(at, protocol::attribute(failure, open.server_name,
                                 about_launch && to != nullptr ? to->source : ""));
}

/// Only the server actor knows whether the call may have run, so a call that is there waits for its
/// answer.
void scope_state::cancel(position at, error reason) {
  auto& open = at->second;
  if (is_at_server(open)) send(open.server, cancel_forwarded_call{at->first, reason});
  if (is_at_server(open) || (open.stage == phase::ended && open.delayed_until == never))
    open.cancel_reason = std::move(reason);
  else
    give_up(at, std::move(reason));
}

void scope_state::give_up(position at, error reason) {
  auto& open = at->second;
  open.cancel_reason = reason;
  if (open.stage == phase::ended && !open.has_listed) return conclude(at, nullptr);
  if (open.stage == phase::approving) send(setup_.host, approval_withdrawn{setup_.id, at->first});
  if (open.stage == phase::forwarded) reason.delivery = delivery::may_have_run;
  finish(at, std::move(reason));
}

void scope_state::finish(position at, result<json_text> outcome) {
  auto& open = at->second;
  for (const auto id : open.questions) send(setup_.host, question_withdrawn{open.slot, id});
  open.reply.deliver(std::move(outcome));
  bytes_ -= open.message.request.body.text().size();
  deadlines_.erase({open.deadline, at->first});
  waiting_.erase(at->first);
  if (at->first <= indexed_until_) by_callers_ticket_.erase({open.message.ticket, at->first});
  calls_.erase(at);
}

}  // namespace troupe::actors
