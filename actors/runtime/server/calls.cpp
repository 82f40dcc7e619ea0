// The server actor's part of a call: from a scope to the connection, and back.

#include "actors/caf/shared_monitor.hpp"
#include "actors/runtime/server/state.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

/// Unique for as long as the server holds the scope's handle.
template <class Handle>
std::uint64_t caller_id(const Handle& scope) {
  return reinterpret_cast<std::uintptr_t>(caf::actor_cast<caf::actor_control_block*>(scope));
}

}  // namespace

void server_state::on(forward_call& message) {
  auto scope = sender<scope_actor>();
  const protocol::call_key key{caller_id(scope), message.ticket};
  if (quit_without_lease()) return;
  if (is_draining_)
    return send(scope, call_ended{.ticket = message.ticket, .returned = return_reason::draining});
  if (auto refusal = refusal_of(message.request))
    return send(scope, call_ended{message.ticket, *refusal, 0, 0,
                                  loss_shown_by(message.request, *refusal)});
  if (callers_.try_emplace(key.caller, scope).second) add_shared_monitor(scope.address(), address_);
  want_connection();
  if (liveness_.needs_ping_before_call()) ping();
  if (message.request.writes) writes_.on_write_accepted(message.request.client);
  calls_.add(key, std::move(message.request), now(), std::move(message.gateway));
}

std::optional<error> server_state::refusal_of(const protocol::call_request& request) {
  const auto& most = rules_.limits;
  const auto bytes = request.body.text().size();
  const auto over = [](const std::string& limit) {
    return error{errc::limit, "the call is over the limit of " + limit};
  };
  if (facts_.status == server_status::suspended) return facts_.failure;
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
  if (const auto* offered = tools_.offer()->find(name)) return offered;
  return error{errc::unknown_tool, "no longer has the tool \"" + protocol::escape_line(name) + '"'};
}

std::uint64_t server_state::reload_tools(bool only_if_stale) {
  auto& session = connection_->session();
  const auto& list = session.list(list_kind::tools);
  if (only_if_stale ? list.is_stale(now()) : is_remote()) session.refresh(list_kind::tools, now());
  const bool awaited =
      list.served() < list.requested() && (!only_if_stale || session.out().modern());
  return awaited ? list.requested() : 0;
}

/// Most servers give a lifetime of zero, which would otherwise cost a list for every call. A list
/// that is made during a call could show every scope what that call has added.
void server_state::reload_tools_if_long_stale() {
  constexpr std::chrono::seconds grace{30};
  auto& session = connection_->session();
  if (session.established() && session.list(list_kind::tools).is_stale(now() - grace) &&
      !calls_.any_tool_call_running())
    session.refresh(list_kind::tools, now());
}

void server_state::on(cancel_forwarded_call& message) {
  const protocol::call_key key{caller_id(sender<scope_actor>()), message.ticket};
  calls_.cancel(key, message.reason);
}

void server_state::on_down(const caf::actor_addr& scope, const std::string& /*fault*/) {
  calls_.cancel_all_of(caller_id(scope), {errc::cancelled, "cancelled: its scope was closed"});
  callers_.erase(caller_id(scope));
  release_ownership_of(caller_id(scope));
  if (followers_.erase(scope) > 0) follow_resources();
}

void server_state::on(frames_arrived& arrived) {
  if (arrived.attempt != attempt_ || quit_without_lease()) return;
  const auto time = now();
  for (const auto& frame : arrived.frames) {
    frame_origin_ = frame.id;
    if (frame.what == protocol::frame::kind::message) liveness_.on_sign_of_life();
    connection_->session().receive(frame, time);
  }
  calls_.flush_progress();
  if (pending_events_.empty()) return connection_->transport().acknowledge(arrived.cost);
  credit_ = {self(), attempt_, arrived.cost};
  unreturned_credit_ += arrived.cost;
}

void server_state::on_reply(protocol::request_id id, protocol::reply answer) {
  const bool refreshing = connection_->session().list(list_kind::tools).served() < announced_load_;
  calls_.on_reply(id, std::move(answer), refreshing ? announced_load_ : 0, now());
}

void server_state::on_call_ended(protocol::call_key key, const protocol::call_request& request,
                                 protocol::reply outcome) {
  argument_bytes_.give_back(request.body.text().size());
  detach_questions(key);
  tool_call_ended_ = tool_call_ended_ || request.is_tool_call();
  if (!outcome) outcome = cache_.redact(outcome.error());
  const bool may_have_run = outcome || outcome.error().delivery == delivery::may_have_run;
  if (request.writes) writes_.on_write_ended(request.client, may_have_run);
  if (setup_.spec->is_only_copy && facts_.owner == request.client)
    owners_scopes_.insert(key.caller);
  const auto loss = outcome ? 0 : loss_shown_by(request, outcome.error());
  const auto returned = may_have_run ? return_reason::none : returning_;
  if (returning_ == return_reason::other_owner) returning_ = return_reason::none;
  send(callers_.at(key.caller),
       call_ended{key.ticket, std::move(outcome), tools_.offer()->generation,
                  request.is_tool_call() ? tools_.grant() : 0, loss, returned,
                  writes_.has_lost_earlier_writes(request.client)});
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

void server_state::on_asking(bool asking) {
  calls_.set_paused(asking, now());
}

std::uint64_t server_state::ask(std::string method, json_text params, answer_handler done) {
  return ask_host(std::move(method), std::move(params), std::move(done), true);
}

std::uint64_t server_state::ask_host(std::string method, json_text params, answer_handler done,
                                     bool in_own_call) {
  questions_.emplace(++last_question_, std::move(done));
  send(setup_.supervisor,
       question_asked{
           0, last_question_, self(), std::move(method), {{}, std::move(params)}, in_own_call});
  return last_question_;
}

void server_state::withdraw_question(std::uint64_t question) {
  if (withdraw_from_client(question)) return;
  if (questions_.erase(question) != 0) send(setup_.supervisor, question_withdrawn{0, question});
}

void server_state::on(question_answered& answered) {
  if (quit_without_lease()) return;
  client_questions_.erase(answered.id);
  if (const auto asked = questions_.extract(answered.id)) asked.mapped()(answered.outcome, now());
  // A task outlasts its connection, also while its question is open.
  if (calls_.any_waiting_for_connection()) want_connection();
}

}  // namespace troupe::actors
