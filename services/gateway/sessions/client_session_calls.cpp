// A call from its start to its answer, with the progress, logs and questions on the way.

#include <algorithm>

#include "protocol/gateway/translate.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {

void client_session::act(call_started& event) {
  calls_.emplace(event.call, open_call{event});
  sees_hidden_ = sees_hidden_ || event.client.modern();
  // A request that came just before the close has been answered by it.
  if (!closed_) route(event);
}

void client_session::act(protocol::call_cancelled& event) {
  const auto call = calls_.extract(event.call);
  if (call && call.mapped().ticket != 0) manager_.runtime().cancel(caller(), call.mapped().ticket);
}

void client_session::act(protocol::question_settled& event) {
  if (const auto about_roots = roots_questions_.extract(event.question))
    return on_roots(about_roots.mapped(), event.answer);
  const auto settled = questions_.extract(event.question);
  if (!settled) return;
  const auto& [id, asked] = settled.mapped();
  const auto call = calls_.find(id);
  // The server actor knows what to do with the questions of a call that has ended.
  if (call == calls_.end() && !event.answer) return;
  if (asked.answer) return asked.answer(std::move(event.answer));

  if (call == calls_.end()) return;
  const auto request = call->second.request;
  if (!event.answer) {
    auto failure = event.answer.error();
    if (!failure.rpc.empty()) failure.code = errc::server_error;
    return refuse(id, protocol::rpc_error_for(failure, request.method, true, false));
  }
  if (!protocol::json_view{*event.answer}["action"].is("accept"))
    return refuse(id, {protocol::rpc_code::internal_error,
                       "the user did not agree to open the server's URL"});
  if (--call->second.consents_missing == 0) route(request);
}

void client_session::forward(const call_started& request, std::string server,
                             protocol::call_request call, const protocol::server_item& target) {
  if (!knows_roots_ && must_wait_for_roots(request, target.server)) return;
  update_subscriptions();
  auto terms = protocol::call_context_for(request.client, request.params);
  terms.client = id_;
  terms.sees_hidden = sees_hidden_;
  terms.on_behalf_of = options_.on_behalf_of;
  terms.is_person = options_.is_person;
  call.wants_progress = true;
  calls_.at(request.call).ticket = manager_.forward(
      caller(), request.call, std::move(server), std::move(call), std::move(terms),
      {client_.who->name, target.server, std::string{request.method}, target.name});
}

void client_session::reject_and_audit(const call_started& request,
                                      const protocol::server_item& target, errc code,
                                      protocol::rpc_error reason) {
  manager_.audit({client_.who->name, target.server, std::string{request.method}, target.name,
                  std::string{to_string(code)}});
  refuse(request.call, std::move(reason));
}

void client_session::answer(protocol::call_id call, std::string result) {
  calls_.erase(call);
  session_.complete(call, std::move(result));
}

void client_session::refuse(protocol::call_id call, protocol::rpc_error reason) {
  calls_.erase(call);
  session_.fail(call, std::move(reason));
}

void client_session::on_progress(protocol::call_id call, const progress& report) {
  if (!congested()) step([&] { session_.report(call, report); });
}

void client_session::on_log(protocol::call_id call, protocol::json_view params) {
  const auto level = protocol::read_log_level(params["level"]);
  if (!level || params["data"].empty() || congested()) return;
  step([&] {
    if (call != 0)
      session_.log(call, *level, params["data"].text(), params["logger"].text());
    else
      session_.log_outside_call(*level, params["data"].text(), params["logger"].text());
  });
}

void client_session::on_question(protocol::call_id call, upstream_question question) {
  step([&] {
    const auto found = calls_.find(call);
    const bool modern = found != calls_.end() && found->second.request.client.modern();
    if (modern && found->second.request.method == "completion/complete")
      return question.answer(error{errc::denied, "the client cannot be asked during a completion"});
    const protocol::json_view given{question.params};
    std::string params{given.empty() ? "{}" : given.text()};
    if (modern && given["mode"].is("url"))
      params = protocol::with_member(given, "mode", "url", {"elicitationId"});
    const auto id = session_.ask(call, question.method, protocol::json_view{params});
    questions_.emplace(id, open_question{call, std::move(question)});
  });
}

void client_session::on_question_withdrawn(protocol::call_id call, std::uint64_t question) {
  const auto found = std::ranges::find_if(questions_, [&](const auto& open) {
    return open.second.call == call && open.second.asked.id == question;
  });
  if (found != questions_.end()) step([&, id = found->first] { session_.withdraw(call, id); });
}

/// A legacy server's demand that the user visit URLs first becomes `input_required`.
bool client_session::seek_consent(open_call& call, const error& failure) {
  const auto demands = protocol::demanded_elicitations(failure);
  if (demands.empty() || !call.request.client.modern()) return false;
  std::vector<protocol::client_question> questions;
  questions.reserve(demands.size());
  for (const auto& params : demands)
    questions.push_back({"elicitation/create", protocol::json_view{params}});
  call.consents_missing = questions.size();
  for (const auto id : session_.ask(call.request.call, questions))
    questions_.emplace(id, open_question{call.request.call});
  return true;
}

void client_session::on_ended(protocol::call_id call, result<json_text> outcome) {
  step([&] {
    const auto found = calls_.find(call);
    if (found == calls_.end()) return;
    found->second.ticket = 0;
    if (!sees_hidden_ && last_view_) {
      const auto before = std::exchange(last_view_, view().scope);
      if (before->grants != last_view_->grants) session_.list_changed(protocol::served_list::tools);
    }
    if (outcome) {
      // A shared cache would hand the result to clients whose token does not allow it.
      if (client_.who->remote && found->second.request.method == "resources/read" &&
          protocol::json_view{*outcome}["cacheScope"].is("public"))
        outcome =
            protocol::unchecked_json(protocol::with_member(*outcome, "cacheScope", "private"));
      calls_.erase(found);
      return session_.complete(call, std::move(*outcome));
    }
    const auto& failure = outcome.error();
    if (seek_consent(found->second, failure)) return;
    const auto& request = found->second.request;
    auto reason = protocol::rpc_error_for(failure, request.method, request.client.modern(),
                                          client_.who->remote);
    // The gateway declares completions for every server.
    if (request.method == "completion/complete" &&
        reason.code == protocol::rpc_code::method_not_found)
      return answer(call, R"({"completion":{"values":[]}})");
    // The scope would use its own names, and suggest tools that the token may not see.
    if (failure.code == errc::unknown_tool)
      reason.message =
          "unknown tool " + std::string{protocol::json_view{request.params}["name"].text()};
    refuse(call, std::move(reason));
  });
}

}  // namespace troupe::serving
