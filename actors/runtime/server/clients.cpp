// What the server actor does for a gateway's clients: questions, logs and subscriptions.

#include "actors/runtime/server/state.hpp"

namespace troupe::actors {

using cause_kind = protocol::call_cause::kind;

std::uint64_t server_state::ask_client(protocol::call_key key, std::string method, json_text params,
                                       answer_handler done) {
  questions_.emplace(++last_question_, std::move(done));
  client_questions_.emplace(last_question_, client_question{{key.caller}, key.ticket});
  send(callers_.at(key.caller),
       call_question{key.ticket, last_question_, self(), std::move(method), std::move(params)});
  return last_question_;
}

std::uint64_t server_state::ask_unprompted(std::string method, json_text params,
                                           answer_handler done) {
  const auto cause = calls_.cause_of(frame_origin_);
  const bool in_call = cause.what == cause_kind::client && cause.ticket != 0;
  if (method == "roots/list" || (!in_call && cause.what != cause_kind::unclear))
    return ask_host(std::move(method), std::move(params), std::move(done),
                    cause.what == cause_kind::no_client && calls_.size() > 0);
  questions_.emplace(++last_question_, std::move(done));
  client_questions_.emplace(last_question_,
                            client_question{cause.who, cause.ticket, method, params});
  if (in_call)
    send(callers_.at(cause.who.caller),
         call_question{cause.ticket, last_question_, self(), std::move(method), std::move(params)});
  return last_question_;
}

/// False if the question is with the host.
bool server_state::withdraw_from_client(std::uint64_t question) {
  const auto asked = client_questions_.extract(question);
  if (!asked) return false;
  const auto scope = callers_.find(asked.mapped().who.caller);
  if (questions_.erase(question) != 0 && asked.mapped().ticket != 0 && scope != callers_.end())
    send(scope->second, call_question{asked.mapped().ticket, question});
  return true;
}

void server_state::detach_questions(protocol::call_key key) {
  for (auto& [id, asked] : client_questions_)
    if (asked.who.caller == key.caller && asked.ticket == key.ticket) asked.ticket = 0;
}

/// A client with several calls in flight gets a question with the newest, which is only a guess.
void server_state::settle_detached_questions() {
  std::vector<std::uint64_t> refused;
  for (auto& [id, asked] : client_questions_) {
    if (asked.ticket != 0) continue;
    const auto cause = calls_.cause_of(0);
    if (cause.ticket == 0 || cause.who != asked.who) {
      refused.push_back(id);
      continue;
    }
    asked.ticket = cause.ticket;
    send(callers_.at(cause.who.caller),
         call_question{cause.ticket, id, self(), asked.method, asked.params});
  }
  for (const auto id : refused) {
    question_answered refusal{
        id, error{errc::denied, "the gateway cannot tell which client this request is for"}};
    on(refusal);
  }
}

void server_state::pass_on_log(const json_text& params) {
  const auto cause = calls_.cause_of(frame_origin_);
  const auto scope = callers_.find(cause.who.caller);
  if (cause.what == cause_kind::client && cause.who.client != protocol::call_origin::other_member &&
      scope != callers_.end())
    send(scope->second, call_log{cause.ticket, cause.who.client, params});
}

void server_state::on(follow_uris& request) {
  const auto follower = sender<gateway_actor>();
  const auto [known, added] =
      followers_.insert_or_assign(follower.address(), std::move(request.uris));
  if (added) monitor(follower);
  if (!known->second.empty() && facts_.status == server_status::idle) want_connection();
  follow_resources();
}

}  // namespace troupe::actors
