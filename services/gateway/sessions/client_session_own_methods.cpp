// Passes on the requests and notifications that MCP's core does not have, between a client and its
// only server. The tasks of 2025-11-25 are among them.

#include "protocol/gateway/translate.hpp"
#include "protocol/json/array.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {
namespace {

/// Troupe cannot know what such a method does, so it is a write unless its name says otherwise.
protocol::call_request own_request(std::string method, protocol::json_view params) {
  const bool writes =
      !method.ends_with("/list") && !method.ends_with("/get") && method != "notifications/progress";
  return {.method = std::move(method),
          .body = protocol::unchecked_json(
              protocol::without_members(params, {"_meta", "inputResponses", "requestState"})),
          .writes = writes};
}

}  // namespace

void client_session::route_own_method(const gateway_call_ptr& call) {
  const bool is_about_tasks = call->method.starts_with("tasks/");
  // Such a method could do the work of a tool that the client may not call.
  if (is_about_tasks ? call->modern() || !view().reaches(client_.server)
                     : !view().is_unrestricted())
    return reject_and_audit(*call, {client_.server}, errc::denied,
                            {protocol::rpc_code::method_not_found, "Method not found"});
  const auto task = protocol::json_view{call->params}["taskId"].string();
  if (is_about_tasks && call->method != "tasks/list" && !tasks_.contains(task.value_or("")))
    return session_.fail(*call, {protocol::rpc_code::invalid_params, "unknown task"});
  forward(call, {client_.server}, client_.server, own_request(call->own_method, call->params));
}

/// Remembers the task that a call has made, or takes other clients' tasks out of a list.
json_text client_session::note_tasks(const gateway_call& call, json_text result) {
  const protocol::json_view answer{result};
  if (call.makes_task)
    if (auto id = answer["task"]["taskId"].string()) tasks_.insert(std::move(*id));
  if (call.method != "tasks/list" || !answer["tasks"].is_array()) return result;
  const auto own = protocol::array_of(answer["tasks"].elements(), [&](const auto& task) {
    return std::string{
        tasks_.contains(task.value["taskId"].string().value_or("")) ? task.value.text() : ""};
  });
  return protocol::unchecked_json(protocol::with_value(answer, answer["tasks"], own));
}

void client_session::forward_own_notification(const protocol::incoming_message& message) {
  if (!view().is_unrestricted()) return;
  auto request = own_request(message.rpc.method.string().value(), {});
  request.body = protocol::slice(message.source.text, message.rpc.params);
  request.is_notification = true;
  auto& runtime = manager_.runtime();
  runtime.call(caller(), runtime.next_number(), std::string{client_.server}, std::move(request),
               context_for({}, {}));
}

void client_session::pass_on_own_notification(const gateway_call* call, const std::string& method,
                                              protocol::json_view params) {
  if (client_.server.empty() || congested()) return;
  const bool is_allowed = method == "notifications/tasks/status"
                              ? (call != nullptr && call->makes_task) ||
                                    tasks_.contains(params["taskId"].string().value_or(""))
                          : method == "notifications/elicitation/complete"
                              ? call == nullptr || !call->modern()
                              : view().is_unrestricted();
  if (is_allowed) step([&] { session_.notify(call, method, params.text()); });
}

}  // namespace troupe::serving
