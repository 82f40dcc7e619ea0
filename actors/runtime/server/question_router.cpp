#include "actors/runtime/server/question_router.hpp"

namespace troupe::actors {

using cause_kind = protocol::call_cause::kind;

std::uint64_t question_router::ask(std::string method, json_text params, answer_handler done) {
  const bool is_challenge = method == protocol::auth_challenge_method;
  const auto question = ask_in_call({}, std::move(method), std::move(params), std::move(done));
  if (is_challenge) challenges_.insert(question);
  return question;
}

std::uint64_t question_router::ask_in_call(const std::string& call_id, std::string method,
                                           json_text params, answer_handler done) {
  return ask_host(std::move(method), {{}, std::move(params), call_id}, std::move(done), true);
}

std::uint64_t question_router::ask_unprompted(std::string method, json_text params,
                                              answer_handler done) {
  const auto cause = calls_.cause_of(frame_origin_);
  const bool in_call = cause.what == cause_kind::client && cause.ticket != 0;
  auto call_id = calls_.call_id_behind(frame_origin_);
  if (method == "roots/list" || (!in_call && cause.what != cause_kind::unclear))
    return ask_host(std::move(method), {{}, std::move(params), std::move(call_id)}, std::move(done),
                    cause.what == cause_kind::no_client && calls_.size() > 0);
  const auto question = add(std::move(done));
  const auto& asked = with_clients_[question] = {cause.who, cause.ticket, std::move(method),
                                                 std::move(params), std::move(call_id)};
  if (in_call) send_to_client(question, asked);
  return question;
}

std::uint64_t question_router::ask_client(protocol::call_key key, std::string method,
                                          json_text params, answer_handler done) {
  const auto question = add(std::move(done));
  with_clients_[question] = {{key.caller}, key.ticket};
  send_to_client(
      question,
      {{key.caller}, key.ticket, std::move(method), std::move(params), calls_.call_id_of(key)});
  return question;
}

void question_router::withdraw_question(std::uint64_t question) {
  const auto asked = with_clients_.extract(question);
  challenges_.erase(question);
  if (handlers_.erase(question) == 0) return;
  if (!asked) return send(supervisor_, question_withdrawn{0, question});
  const auto caller = asked.mapped().who.caller;
  if (asked.mapped().ticket != 0 && callers_.contains(caller))
    send(callers_.at(caller), call_question{asked.mapped().ticket, question});
}

void question_router::answer(std::uint64_t question, const protocol::reply& outcome) {
  with_clients_.erase(question);
  challenges_.erase(question);
  if (const auto handler = handlers_.extract(question)) handler.mapped()(outcome, now());
}

void question_router::forward_notification(const std::string& method,
                                           const json_text& params) const {
  const auto cause = calls_.cause_of(frame_origin_);
  if (cause.what == cause_kind::client && cause.who.client != protocol::call_origin::other_member &&
      callers_.contains(cause.who.caller))
    send(callers_.at(cause.who.caller),
         call_notification{cause.ticket, cause.who.client, method, params});
}

void question_router::on_call_ended(protocol::call_key key) {
  for (auto& [question, asked] : with_clients_)
    if (asked.who.caller == key.caller && asked.ticket == key.ticket) asked.ticket = 0;
}

/// A server's own request names no call, so it goes with its client's newest one. That call can
/// end first, while the call that really caused the question is still running.
std::vector<std::uint64_t> question_router::reattach() {
  std::vector<std::uint64_t> orphans;
  for (auto& [question, asked] : with_clients_) {
    if (asked.ticket != 0) continue;
    const auto cause = calls_.cause_of(0);
    if (cause.ticket == 0 || cause.who != asked.who) {
      orphans.push_back(question);
      continue;
    }
    asked.ticket = cause.ticket;
    send_to_client(question, asked);
  }
  return orphans;
}

std::vector<std::uint64_t> question_router::questions_with_host() const {
  std::vector<std::uint64_t> found;
  for (const auto& [question, handler] : handlers_)
    if (!with_clients_.contains(question)) found.push_back(question);
  return found;
}

std::uint64_t question_router::add(answer_handler done) {
  handlers_.emplace(++last_question_, std::move(done));
  return last_question_;
}

std::uint64_t question_router::ask_host(std::string method, question content, answer_handler done,
                                        bool in_own_call) {
  const auto id = add(std::move(done));
  send(supervisor_,
       question_asked{0, id, self(), std::move(method), std::move(content), in_own_call});
  return id;
}

void question_router::send_to_client(std::uint64_t question, client_question asked) const {
  send(callers_.at(asked.who.caller),
       call_question{asked.ticket, question, self(), std::move(asked.method),
                     std::move(asked.params), std::move(asked.call_id)});
}

}  // namespace troupe::actors
