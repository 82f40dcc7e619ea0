#include "protocol/client/polled_task.hpp"

#include <algorithm>
#include <utility>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {

using namespace std::chrono_literals;

polled_task::polled_task(json_view created, bool is_legacy)
    : naming_(R"("taskId":)" + std::string{created["taskId"].text()}), is_legacy_(is_legacy) {}

auto polled_task::on_reply(const reply& answer) -> step {
  // An error in reply to `tasks/result` is the call's own.
  if (awaits_result_ && (answer || rpc_code_of(answer.error()) != 0)) return {answer};
  if (!answer) return on_failure(answer.error());
  failures_ = 0;
  if (is_legacy_) return on_legacy_reply(answer);
  const json_view task{*answer};
  const auto status = task["status"];
  if (status.is("completed") && task["result"].is_object()) return {slice(*answer, task["result"])};
  if (status.is("failed") && task["error"].is_object()) return {error_in(*answer, task["error"])};
  if (status.is("cancelled")) return {error{errc::server_error, "cancelled the call's task"}};

  // The result that creates a task has no details, whatever its status.
  const bool settled = status.is("completed") || status.is("failed");
  const bool creates = task["resultType"].is("task");
  if (settled && !creates)
    return {error{errc::server_error, "ended the call's task without saying how"}};
  auto next = keep_polling(task, task["pollIntervalMs"]);
  if (creates && !status.is("working")) next.pause = 0ms;
  if (status.is("input_required")) next.demand = new_questions(task["inputRequests"]);
  return next;
}

auto polled_task::on_legacy_reply(const reply& answer) -> step {
  const auto created = json_view{*answer}["task"];
  const auto task = created.is_object() ? created : json_view{*answer};
  if (task["status"].is("cancelled"))
    return {error{errc::server_error, "cancelled the call's task"}};
  auto next = keep_polling(task, task["pollInterval"]);
  // The server asks its questions only while that request is open.
  awaits_result_ = !task["status"].is("working");
  if (awaits_result_) next.pause = 0ms;
  return next;
}

auto polled_task::keep_polling(json_view task, json_view interval) -> step {
  if (const auto given = interval.integer())
    interval_ =
        std::clamp<std::chrono::milliseconds>(std::chrono::milliseconds{*given}, 10ms, 1min);
  step next{std::nullopt, {}, interval_};
  if (auto message = task["statusMessage"].string(); message && *message != status_message_)
    next.news = status_message_ = std::move(*message);
  return next;
}

/// The task runs on without the connection, so a poll that goes astray is made again.
auto polled_task::on_failure(const error& cause) -> step {
  constexpr int most_failures = 8;
  const auto code = rpc_code_of(cause);
  const bool unknown = code == rpc_code::invalid_params || code == rpc_code::method_not_found;
  if (unknown || cause.code == errc::needs_auth || cause.code == errc::denied ||
      cause.code == errc::limit || ++failures_ > most_failures)
    return {cause};
  return {std::nullopt, {}, std::min<std::chrono::milliseconds>(250ms * (1 << failures_), 15s)};
}

json_text polled_task::new_questions(json_view requests) {
  object_writer fresh;
  for (const auto& [name, request] : requests.members())
    if (const auto key = name.string().value_or(""); asked_.insert(key).second)
      fresh.raw(key, request.text());
  const auto text = fresh.str();
  return text == "{}" ? json_text{} : object_writer{}.raw("inputRequests", text).finish();
}

}  // namespace troupe::protocol
