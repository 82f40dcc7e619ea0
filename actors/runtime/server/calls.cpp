// The server actor's part of a call: from a scope to the connection, and back.

#include "actors/runtime/server/state.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/log_levels.hpp"

namespace troupe::actors {
namespace {

error lacks_own_copy() {
  return {errc::denied,
          "has one connection for everybody here, as in a cluster, so nobody can log in to it as "
          "themselves; to let all use the gateway's account, set \"sharedLogin\": true"};
}

}  // namespace

void server_state::on(forward_call& message) {
  auto scope = sender<scope_actor>();
  if (quit_without_lease()) return;
  if (is_draining_)
    return send(scope, call_ended{.ticket = message.ticket, .returned = return_reason::draining});
  if (message.gateway && message.gateway->needs_own_login && setup_.spec->login_owner == 0 &&
      configuration::has_personal_logins(setup_.spec->entry))
    return send(scope, call_ended{message.ticket, lacks_own_copy()});
  if (auto refusal = refusal_of(message.request))
    return send(scope, call_ended{message.ticket, *refusal, 0, 0,
                                  guard_.loss_shown_by(message.request, *refusal)});
  const auto caller = callers_.add(scope);
  if (message.main_scope) {
    guard_.on_member_called(callers_.add(message.main_scope), message.request.client,
                            message.is_from_command);
  }
  want_connection();
  // The call may change a resource that its client has just subscribed to.
  if (lists_.has_unsent_changes() && message.request.method != "resources/read")
    flush_subscription_changes();
  if (liveness_.needs_ping_before_call()) ping();
  if (message.gateway && message.gateway->has_chosen_log_level)
    lower_log_level(message.gateway->log_level);
  if (observer_ && !message.request.method.empty())
    message.request.observed_as = observer_->on_call(message.request, message.gateway != nullptr);
  if (message.request.writes) guard_.writes().on_write_accepted(message.request.client);
  if (message.request.was_challenged) ++challenged_calls_;
  calls_.add({caller, message.ticket}, std::move(message.request), now(),
             std::move(message.gateway));
}

/// Clients share the server's one level, and each gateway leaves out what its client does not want.
void server_state::lower_log_level(const std::string& level) {
  const auto& levels = protocol::log_levels;
  if (std::ranges::find(levels, level) >= std::ranges::find(levels, log_level_)) return;
  log_level_ = level;
  if (facts().status != server_status::connected) return;
  session().set_log_level(log_level_, now());
  calls_.set_delayed(session().delays_calls(), now());
}

/// Unless it refuses the call, this also charges the call's arguments to the memory budget.
std::optional<error> server_state::refusal_of(const protocol::call_request& request) {
  const auto& most = rules_.limits;
  const auto bytes = request.body.text().size();
  const auto over = [](const std::string& limit) {
    return error{errc::limit, "the call is over the limit of " + limit};
  };
  if (facts().status == server_status::suspended) return facts().failure;
  if (calls_.size() >= most.pending_calls)
    return over(std::to_string(most.pending_calls) + " pending calls a server");
  if (bytes > most.message_bytes)
    return over(protocol::describe_bytes(most.message_bytes) + " a message");
  if (argument_bytes_.held() + bytes > most.queued_bytes)
    return over(protocol::describe_bytes(most.queued_bytes) + " queued for a server");
  if (!argument_bytes_.take(bytes))
    return over("one server's share of the " + protocol::describe_bytes(argument_bytes_.total()) +
                " memory budget");
  return std::nullopt;
}

result<const protocol::offered_tool*> server_state::find_tool(const std::string& name) const {
  if (const auto* offered = lists_.tools().offer()->find(name)) return offered;
  return error{errc::unknown_tool, "no longer has the tool \"" + protocol::escape_line(name) + '"'};
}

std::optional<error> server_state::check_state(protocol::call_request& request,
                                               const protocol::offered_tool* tool) {
  auto refusal = guard_.check(request, tool);
  // Outside a cluster the scope can get another copy, and send the call there.
  if (refusal && refusal->code == errc::denied && !setup_.spec->is_only_copy)
    returning_ = return_reason::other_owner;
  return refusal;
}

void server_state::before_send(const protocol::call_request& request) {
  connection_->transport().set_next_caller(request.caller);
}

void server_state::on(frames_arrived& arrived) {
  if (arrived.attempt != attempt_.number || quit_without_lease()) return;
  const auto time = now();
  for (const auto& frame : arrived.frames) {
    questions_.set_frame_origin(frame.id);
    if (frame.what == protocol::frame::kind::message) liveness_.on_sign_of_life();
    session().receive(frame, time);
  }
  calls_.flush_progress();
  if (!reporter_.lend_credit(attempt_.number, arrived.cost))
    connection_->transport().acknowledge(arrived.cost);
}

void server_state::on_reply(protocol::request_id id, protocol::reply answer) {
  const auto awaited = lists_.awaited_tools_load(session());
  if (awaited != 0) session().load_if_deferred(list_kind::tools, now());
  calls_.on_reply(id, std::move(answer), awaited, now());
}

void server_state::on_call_ended(protocol::call_key key, const protocol::call_request& request,
                                 protocol::reply outcome) {
  argument_bytes_.give_back(request.body.text().size());
  questions_.on_call_ended(key);
  const bool is_tool_call = request.is_tool_call();
  has_tool_call_ended_ = has_tool_call_ended_ || is_tool_call;
  if (request.was_challenged) --challenged_calls_;
  const bool is_retried = is_entry_replaced_ && is_for_new_entry(request, outcome);
  const bool may_have_run =
      !is_retried && (outcome || outcome.error().delivery == delivery::may_have_run);
  guard_.on_call_ended(key.caller, request, may_have_run);

  const auto& tools = lists_.tools();
  call_ended ended{key.ticket, std::move(outcome), tools.offer()->generation,
                   is_tool_call ? tools.grant() : 0};
  if (!ended.outcome) {
    ended.outcome = cache_.redact(ended.outcome.error());
    ended.loss = guard_.loss_shown_by(request, ended.outcome.error());
    ended.lost_earlier_writes = guard_.writes().has_lost_earlier_writes(request.client);
    if (!may_have_run) ended.returned = returning_;
  }
  if (is_retried) ended.returned = return_reason::new_entry;
  if (request.observed_as != 0 && ended.returned != return_reason::none)
    observer_->on_call_returned(request.observed_as);
  else if (request.observed_as != 0)
    observer_->on_call_ended(request.observed_as, ended.outcome);
  if (returning_ == return_reason::other_owner) returning_ = return_reason::none;
  send(callers_.at(key.caller), std::move(ended));
}

/// Whether the call was refused for its credentials, and has yet to get its second try.
bool server_state::is_for_new_entry(const protocol::call_request& request,
                                    const protocol::reply& outcome) const {
  if (request.was_challenged) return false;
  if (outcome) return returning_ == return_reason::new_entry;
  const auto& failure = outcome.error();
  return failure.delivery == delivery::not_sent &&
         (failure.code == errc::needs_auth || failure.code == errc::denied);
}

/// The host's one answer also settles the other challenges, and those of calls that still run.
void server_state::return_calls_for_new_entry() {
  const error replaced{errc::cancelled, "was replaced"};
  returning_ = return_reason::new_entry;
  for (const auto question : questions_.open_challenges()) questions_.answer(question, replaced);
  if (is_draining_) calls_.cancel_waiting(replaced);
  returning_ = return_reason::none;
  // A tenant may go on using this copy.
  if (calls_.size() == 0) is_entry_replaced_ = false;
}

void server_state::on(cancel_forwarded_call& message) {
  calls_.cancel({callers_.id_of(sender<scope_actor>()), message.ticket}, message.reason);
}

void server_state::on_call_abandoned(protocol::request_id id) {
  liveness_.on_call_abandoned(id, now(), rules_.unresponsive);
}

/// The actor that has ended is a scope that called, or a gateway that followed resources.
void server_state::on_down(const caf::actor_addr& who, const std::string& fault) {
  if (const auto caller = callers_.id_of(who); caller != 0) {
    calls_.cancel_all_of(caller, {errc::cancelled, "cancelled: its scope was closed"});
    callers_.remove(caller);
    guard_.on_caller_ended(caller, !fault.empty(), now(), state_linger_of(rules_));
  }
  restart_if_owner_left();
  if (lists_.remove_follower(who)) apply_subscription_changes();
}

void server_state::restart_if_owner_left() {
  if (guard_.take_release(now()))
    send(scheduler_, connection_wanted{protocol::connect_reason::reconnect});
}

void server_state::on_progress(protocol::request_id id, protocol::json_view params) {
  calls_.on_progress(id, params, now());
}

void server_state::on_call_progress(protocol::call_key key, progress report) {
  send(callers_.at(key.caller), call_progress{key.ticket, std::move(report)});
}

void server_state::list_open_requests(std::vector<protocol::request_id>& out) const {
  calls_.list_open_requests(out);
}

std::uint64_t server_state::ask_client(protocol::call_key key, std::string method, json_text params,
                                       protocol::question_handler::answer_handler done) {
  return questions_.ask_client(key, std::move(method), std::move(params), std::move(done));
}

void server_state::on(question_answered& answered) {
  if (quit_without_lease()) return;
  questions_.answer(answered.id, answered.outcome);
  // A task outlasts its connection, even while its question is open.
  if (calls_.any_waiting_for_connection()) want_connection();
}

void server_state::refuse_question(std::uint64_t question, error reason) {
  question_answered refusal{question, std::move(reason)};
  on(refusal);
}

void server_state::on(loss_reported& notice) {
  guard_.writes().acknowledge(notice.client, notice.loss);
  // No report goes out yet, so the supervisor would never learn that the client has been told.
  if (!reporter_.is_started() && guard_.writes().loss_of(notice.client) == 0)
    send(setup_.supervisor, notice);
}

}  // namespace troupe::actors
