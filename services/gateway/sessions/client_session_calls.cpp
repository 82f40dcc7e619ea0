// A call from its forwarding to its answer, with the progress, logs and questions on the way.

#include <algorithm>

#include "protocol/gateway/apps.hpp"
#include "protocol/gateway/translate.hpp"
#include "protocol/wire/call_meta.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {

void client_session::forward(const gateway_call_ptr& call, protocol::server_item target,
                             std::string server, protocol::call_request&& request) {
  if (!knows_roots_ && must_wait_for_roots(call, target.server)) return;
  update_subscriptions();
  auto context = context_for(session_.declaration_of(*call), call->fields);
  // The task stays in the process, so the client must not be moved to another one later.
  call->makes_task = call->fields.task.is_object() && !client_.server.empty() && !call->modern() &&
                     request.is_tool_call();
  if (call->makes_task) context.task.append(R"(,"task":)").append(call->fields.task.text());
  request.writes = request.writes || call->makes_task;
  request.wants_progress = true;
  request.meta = protocol::slice(call->params, call->fields.meta);
  call->session = weak_from_this();
  call->audit.client = client_.who->name;
  call->audit.server = std::move(target.server);
  call->audit.method = call->method;
  call->audit.name = std::move(target.name);
  call->audit.call_id = protocol::call_id_in(call->fields.meta);
  manager_.forward(caller(), call, std::move(server), std::move(request), std::move(context));
}

protocol::gateway_call_context client_session::context_for(
    const protocol::client_declaration& declared, const protocol::request_params& params) const {
  auto context = protocol::call_context_for(declared, params);
  context.client = id_;
  context.sees_hidden = sees_hidden_;
  context.on_behalf_of = options_.on_behalf_of;
  context.is_person = options_.is_person;
  context.needs_own_login = !client_.who->person.empty();
  if (manager_.context().on_elicitation) {
    context.capabilities = R"({"elicitation":{"form":{},"url":{}}})";
    context.takes_input_requests = false;
  }
  return context;
}

void client_session::on_ended(const gateway_call_ptr& call, result<json_text> outcome) {
  step([&] {
    call->owners_questions.clear();
    if (call->has_ended()) return;
    if (!sees_hidden_ && last_view_) {
      const auto before = std::exchange(last_view_, view().scope);
      if (before->grants != last_view_->grants) session_.list_changed(protocol::served_list::tools);
    }
    if (!outcome) return fail(call, outcome.error());
    if (call->makes_task || !call->own_method.empty())
      outcome = note_tasks(*call, std::move(*outcome));
    if (!call->own_app_uri.empty())
      outcome = protocol::with_content_uri(*outcome, call->own_app_uri,
                                           protocol::json_view{call->params}["uri"]);
    // A shared cache would hand the result to clients whose token does not allow it.
    if (client_.who->remote && call->method == "resources/read" &&
        protocol::json_view{*outcome}["cacheScope"].is("public"))
      outcome = protocol::unchecked_json(protocol::with_member(*outcome, "cacheScope", "private"));
    session_.complete(*call, std::move(*outcome));
  });
}

void client_session::fail(const gateway_call_ptr& call, const error& failure) {
  if (ask_for_consent(call, failure) || offer_login(call, failure)) return;
  auto reason = protocol::rpc_error_for(failure, call->method, call->modern(), client_.who->remote);
  // Among all servers the gateway declares completions, also for those that have none.
  if (call->method == "completion/complete" && client_.server.empty() &&
      reason.code == protocol::rpc_code::method_not_found)
    return session_.complete(*call, R"({"completion":{"values":[]}})");
  // The scope's message would use the catalog's names, and suggest tools that the token may not
  // see.
  if (failure.code == errc::unknown_tool)
    reason.message = "unknown tool " + std::string{call->fields.name.text()};
  session_.fail(*call, std::move(reason));
}

void client_session::handle(protocol::call_cancelled& event) {
  if (const auto ticket = static_cast<gateway_call&>(*event.call).ticket; ticket != 0)
    manager_.runtime().cancel(caller(), ticket);
}

void client_session::on_progress(gateway_call& call, const progress& report) {
  if (!congested()) step([&] { session_.report(call, report); });
}

void client_session::on_notification(const gateway_call* call, const std::string& method,
                                     protocol::json_view params) {
  if (method != "notifications/message") return pass_on_own_notification(call, method, params);
  const auto level = protocol::read_log_level(params["level"]);
  if (!level || params["data"].empty() || congested()) return;
  step([&] {
    if (call != nullptr)
      session_.log(*call, *level, params["data"].text(), params["logger"].text());
    else
      session_.log_outside_call(*level, params["data"].text(), params["logger"].text());
  });
}

// -- questions ------------------------------------------------------------------------------------

void client_session::on_question(const gateway_call_ptr& call, upstream_question question) {
  step([&] {
    if (call->has_ended()) return;
    if (const auto& ask_owner = manager_.context().on_elicitation;
        ask_owner && question.method == "elicitation/create") {
      const auto on_answer = [&io = manager_.context().io, weak = weak_from_this(),
                              answer = std::move(question.answer)](json_text given) {
        io.post([weak, answer, given = std::move(given)] {
          if (!weak.expired()) answer(given);
        });
      };
      call->owners_questions.emplace_back(
          question.id, ask_owner(call->audit.server, question.params, on_answer));
      return;
    }
    if (call->modern() && call->method == "completion/complete")
      return question.answer(error{errc::denied, "the client cannot be asked during a completion"});
    const protocol::json_view given{question.params};
    std::string params{given.empty() ? "{}" : given.text()};
    if (call->modern() && given["mode"].is("url"))
      params = protocol::with_member(given, "mode", "url", {"elicitationId"});
    const auto id = session_.ask(*call, question.method, protocol::json_view{params});
    questions_.emplace(id, open_question{call, std::move(question)});
  });
}

void client_session::on_question_withdrawn(gateway_call& call, std::uint64_t question) {
  std::erase_if(call.owners_questions, [&](const auto& open) { return open.first == question; });
  const auto found = std::ranges::find_if(questions_, [&](const auto& open) {
    const auto& asked = open.second.asked;
    return open.second.call.get() == &call && asked.answer && asked.id == question;
  });
  if (found != questions_.end()) step([&, id = found->first] { session_.withdraw(call, id); });
}

void client_session::handle(protocol::question_settled& event) {
  const auto settled = questions_.extract(event.question);
  if (!settled) return;
  const auto& [call, asked] = settled.mapped();
  if (!asked.answer && asked.method == "login") return on_login_consent(call, event.answer);
  if (!asked.answer)
    return asked.method == "roots/list" ? on_roots(call, event.answer)
                                        : on_consent(call, event.answer);
  // The server actor itself settles the unanswered questions of a call that has ended.
  if (event.answer || !call->has_ended()) asked.answer(std::move(event.answer));
}

/// A legacy server can fail a call with the demand that the user visit some URLs first. A modern
/// client gets that demand as `input_required`. Returns whether the failure was such a demand.
bool client_session::ask_for_consent(const gateway_call_ptr& call, const error& failure) {
  const auto demands = protocol::demanded_elicitations(failure);
  if (demands.empty() || !call->modern()) return false;
  std::vector<protocol::client_question> questions;
  questions.reserve(demands.size());
  for (const auto& params : demands)
    questions.push_back({"elicitation/create", protocol::json_view{params}});
  call->consents_missing = questions.size();
  for (const auto id : session_.ask(*call, questions)) questions_.emplace(id, open_question{call});
  return true;
}

void client_session::on_consent(const gateway_call_ptr& call, const result<json_text>& answer) {
  if (call->has_ended()) return;
  if (!answer) {
    auto failure = answer.error();
    if (!failure.rpc.empty()) failure.code = errc::server_error;
    return session_.fail(*call, protocol::rpc_error_for(failure, call->method, true, false));
  }
  if (!protocol::json_view{*answer}["action"].is("accept"))
    return session_.fail(*call, {protocol::rpc_code::internal_error,
                                 "the user did not agree to open the server's URL"});
  if (--call->consents_missing == 0) route(call);
}

}  // namespace troupe::serving
