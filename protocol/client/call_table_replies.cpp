// What a reply means for its call: an end, another send, questions, a task or a login.

#include <algorithm>
#include <utility>

#include "protocol/client/call_table.hpp"

namespace troupe::protocol {
namespace {

constexpr int most_rounds = 32;

/// A string, or a list of them.
std::string challenge_in(json_view result) {
  constexpr std::string_view key = "www_authenticate";
  if (result.text().find(key) == std::string_view::npos || !result["isError"].is_true()) return {};
  const auto value = result["_meta"]["mcp/www_authenticate"];
  auto joined = value.string().value_or("");
  for (const auto& item : value.elements())
    joined.append(joined.empty() ? "" : ", ").append(item.value.string().value_or(""));
  return joined;
}

bool asks_for_roots(json_view demand) {
  for (const auto& question : demand["inputRequests"].members())
    if (question.value["method"].is("roots/list")) return true;
  return false;
}

}  // namespace

void call_table::on_reply(request_id id, reply answer, std::uint64_t refresh, time_point now) {
  history_.on_reply(id);
  const auto found = in_flight_.extract(id);
  if (found.empty()) return;
  auto& entry = *found.mapped();
  entry.id = 0;
  stop_clock(entry, now);
  pass_on_progress(entry);
  entry.stage = phase::waiting;
  if (entry.task) return follow_task(entry, answer, refresh, now);
  if (answer) return on_result(entry, std::move(answer), refresh, now);

  const auto& cause = answer.error();
  // With these two a modern server says that it did not run the request. Before that era they
  // could mean anything.
  const auto code = out_->modern() ? rpc_code_of(cause) : 0;
  if (code == rpc_code::header_mismatch || code == rpc_code::unsupported_version)
    return send_again(entry, cause, now);
  if (cause.delivery == delivery::not_sent) return abort(entry, cause);
  entry.ran_before = true;
  if (cause.code == errc::connection_lost && entry.repeatable &&
      !std::exchange(entry.resent_after_loss, true))
    return dispatch(entry, now);
  conclude(entry, std::move(answer), refresh, now);
}

void call_table::send_again(call& entry, const error& cause, time_point now) {
  const bool for_header = rpc_code_of(cause) == rpc_code::header_mismatch;
  if (std::exchange(for_header ? entry.resent_for_header : entry.resent_for_version, true))
    return abort(entry, cause);
  // The tool may want other arguments in headers by now.
  entry.refresh = for_header && entry.request.is_tool_call() ? listener_.reload_tools(false) : 0;
  entry.refresh != 0 ? wait(entry, now) : dispatch(entry, now);
}

void call_table::on_result(call& entry, reply answer, std::uint64_t refresh, time_point now) {
  entry.ran_before = true;
  const auto type = out_->modern() ? json_view{*answer}["resultType"] : json_view{};
  const bool asks = type.is("input_required") && entry.request.method != "completion/complete";
  if (asks && entry.gateway && entry.gateway->takes_input_requests &&
      !(out_->has_fixed_roots() && asks_for_roots(*answer)))
    return conclude(entry, std::move(answer), refresh, now);
  if (asks) return ask_for_input(entry, *answer, now);
  json_view task;
  if (entry.expects_task) task = json_view{*answer}["task"];
  if (type.is("task") && entry.request.is_tool_call()) task = *answer;
  if (task["taskId"].is_string()) {
    entry.task = std::make_unique<polled_task>(task, entry.expects_task);
    return follow_task(entry, answer, refresh, now);
  }
  if (!type.empty() && !type.is("complete"))
    return abort(entry, {errc::server_error, "the reply has an unknown resultType"});
  if (out_->modern() && entry.is_cacheable() && entry.rounds == 0)
    reads_.keep(entry.request.body.text(), *answer, entry.reads_epoch, now);
  conclude(entry, std::move(answer), refresh, now);
}

void call_table::ask_for_input(call& entry, const json_text& demand, time_point now) {
  entry.stage = phase::asking;
  if (++entry.rounds > most_rounds)
    return abort(entry, {errc::limit, "it went over the limit of " + std::to_string(most_rounds) +
                                          " rounds of questions a call"});
  input_required_round::asker client;
  if (entry.owner() != call_origin{})
    client = std::bind_front(&call_listener::ask_client, &listener_, entry.key);
  entry.round =
      std::make_unique<input_required_round>(host_, std::move(client), call_id_of(entry.key));
  entry.round->start(demand, *out_, now,
                     [this, &entry](result<std::string> answers, time_point at) {
                       if (!answers) return abort(entry, answers.error());
                       entry.answers = std::move(*answers);
                       dispatch(entry, at);
                     });
}

/// Each answered poll counts as progress, so only the limit on the whole call ends a task.
void call_table::follow_task(call& entry, const reply& answer, std::uint64_t refresh,
                             time_point now) {
  auto next = entry.task->on_reply(answer);
  if (next.outcome) {
    // A task that could not be polled may still be running, and is then cancelled.
    if (answer) entry.task.reset();
    if (!*next.outcome) return abort(entry, next.outcome->error());
    return conclude(entry, std::move(*next.outcome), refresh, now);
  }
  if (answer) {
    entry.answers.clear();
    entry.resent_after_loss = entry.resent_unwritten = false;
  }
  if (next.news && entry.request.wants_progress)
    listener_.on_call_progress(entry.key, {static_cast<double>(++entry.task_reports), std::nullopt,
                                           std::move(*next.news)});
  if (!next.demand.empty()) return ask_for_input(entry, next.demand, now);
  entry.stage = phase::resting;
  entry.paused = false;
  entry.clock_started = now;
  set_deadline(entry, std::min(now + next.pause,
                               expiry(now, std::chrono::ceil<milliseconds>(entry.allowance))));
}

void call_table::conclude(call& entry, reply outcome, std::uint64_t refresh, time_point now) {
  if (!entry.request.is_tool_call()) return finish(entry, std::move(outcome));
  if (outcome && pass_on_challenge(entry, *outcome)) return;
  if (refresh == 0) return finish(entry, std::move(outcome));
  hold(entry, std::move(outcome), refresh, now);
}

bool call_table::pass_on_challenge(call& entry, const json_text& outcome) {
  const auto challenge = challenge_in(outcome);
  if (challenge.empty()) return false;
  listener_.on_challenge(challenge);
  if (!out_->can_pass_on_challenges() || entry.request.was_challenged ||
      std::exchange(entry.resent_after_challenge, true))
    return false;
  entry.stage = phase::challenged;
  entry.outcome = outcome;
  entry.challenge =
      host_.ask(std::string{auth_challenge_method}, unchecked_json(json_string(challenge)),
                [this, &entry, outcome](const reply& answer, time_point at) {
                  entry.challenge = 0;
                  if (!answer) return finish(entry, outcome);
                  entry.outcome.reset();
                  entry.answers.clear();
                  listener_.on_challenge_met() ? dispatch(entry, at) : wait(entry, at);
                });
  return true;
}

void call_table::hold(call& entry, reply outcome, std::uint64_t refresh, time_point now) {
  entry.stage = phase::held;
  entry.refresh = refresh;
  entry.outcome = std::move(outcome);
  set_deadline(entry, now + rules_.refresh_wait);
}

}  // namespace troupe::protocol
