#include "protocol/client/call_table.hpp"

#include <algorithm>
#include <utility>

#include "protocol/text/text.hpp"
#include "protocol/wire/call_meta.hpp"

namespace troupe::protocol {

template <class Predicate>
std::vector<call_table::call*> call_table::select(Predicate matches) {
  std::vector<call*> found;
  for (auto& [key, entry] : calls_)
    if (matches(entry)) found.push_back(&entry);
  std::ranges::sort(found, {}, &call::arrival);
  return found;
}

bool call_table::any_waiting_for_connection() const {
  return out_ == nullptr && std::ranges::any_of(calls_, [](const auto& keyed) {
           return keyed.second.stage == phase::waiting;
         });
}

bool call_table::any_in_flight_before(request_id id) const {
  return std::ranges::any_of(in_flight_, [id](const auto& sent) { return sent.first < id; });
}

bool call_table::any_tool_call_running() const {
  return std::ranges::any_of(calls_, [](const auto& item) {
    const call& entry = item.second;
    return entry.request.is_tool_call() &&
           (entry.stage == phase::sent || entry.stage == phase::asking ||
            entry.stage == phase::resting);
  });
}

void call_table::add(call_key key, call_request request, time_point now,
                     std::shared_ptr<const gateway_call_context> gateway) {
  auto& entry = calls_.try_emplace(calls_.end(), key)->second;
  entry.key = key;
  entry.request = std::move(request);
  entry.gateway = std::move(gateway);
  entry.arrival = ++arrivals_;
  history_.on_call(entry.owner());
  if (entry.gateway && entry.gateway->is_person && !entry.request.method.empty())
    history_.on_person(entry.gateway->on_behalf_of);
  if (expiry(now, rules_.max_tool_timeout) != never) entry.allowance = rules_.max_tool_timeout;
  if (!answer_at_once(entry, now)) dispatch(entry, now);
}

call_cause call_table::cause_of(request_id request) const {
  using kind = call_cause::kind;
  const auto of = [](const call& entry) {
    const auto who = entry.owner();
    return who != call_origin{} ? call_cause{kind::client, who, entry.key.ticket} : call_cause{};
  };
  if (request != 0) {
    const auto found = in_flight_.find(request);
    return found != in_flight_.end() ? of(*found->second) : call_cause{};
  }
  if (history_.has_several_people()) return {kind::unclear};
  if (in_flight_.empty()) {
    const auto only = history_.only_caller().value_or(call_origin{});
    if (only != call_origin{}) return {kind::client, only};
    return {history_.lingers_besides({}) ? kind::unclear : kind::no_client};
  }
  const call* newest = in_flight_.begin()->second;
  for (const auto& [id, entry] : in_flight_) {
    if (entry->owner() != newest->owner()) return {kind::unclear};
    if (id > newest->id) newest = entry;
  }
  return history_.lingers_besides(newest->owner()) ? call_cause{kind::unclear} : of(*newest);
}

std::string call_table::call_id_behind(request_id request) const {
  const auto found =
      request == 0 && in_flight_.size() == 1 ? in_flight_.begin() : in_flight_.find(request);
  return found != in_flight_.end() ? call_id_in(found->second->request.meta) : "";
}

std::string call_table::call_id_of(call_key key) const {
  return call_id_in(calls_.at(key).request.meta);
}

bool call_table::answer_at_once(call& entry, time_point now) {
  if (out_ == nullptr) return false;
  // Whoever asks only for a connection is looking for a tool that the list does not have.
  if (const auto refresh = entry.request.method.empty() ? listener_.reload_tools(true) : 0) {
    hold(entry, json_text{}, refresh, now);
    return true;
  }
  if (!entry.is_cacheable()) return false;
  const auto kept = reads_.find(entry.request.body.text(), now);
  if (kept) finish(entry, *kept);
  return kept.has_value();
}

/// Start-up timeouts usually end the wait. This bounds it when attempts keep failing otherwise.
void call_table::wait(call& entry, time_point now) {
  const auto startup = rules_.startup_timeout.value_or(milliseconds{1});
  const bool unlimited = startup.count() == 0 || rules_.tool_timeout.count() == 0;
  const auto longest_wait = std::max({startup, rules_.tool_timeout, settings{}.tool_timeout});
  entry.stage = phase::waiting;
  set_deadline(entry, expiry(now, unlimited ? rules_.max_tool_timeout : longest_wait));
}

void call_table::dispatch(call& entry, time_point now) {
  auto& request = entry.request;
  entry.refresh = 0;
  const bool is_tool_call = out_ != nullptr && !entry.task && request.is_tool_call();
  const auto tool =
      is_tool_call ? listener_.find_tool(request.tool) : result<const offered_tool*>{nullptr};
  if (!request.method.empty() && !entry.task)
    if (auto refusal = listener_.check_state(request, tool ? *tool : nullptr))
      return abort(entry, std::move(*refusal));
  if (out_ == nullptr) return wait(entry, now);
  if (request.method.empty()) return finish(entry, json_text{});
  if (is_delayed_) return wait(entry, now);
  if (request.is_notification) {
    out_->notify(request.method, request.body.text());
    return finish(entry, json_text{});
  }
  const auto* gateway = entry.gateway.get();
  const bool resumes = gateway != nullptr && out_->modern() && entry.rounds == 0;
  const std::string_view answers = resumes ? gateway->resumption : entry.answers;
  if (entry.task) {
    entry.repeatable = true;
    const auto* poll = entry.task->awaits_result() ? "tasks/result" : "tasks/get";
    entry.id = out_->request(entry.answers.empty() ? poll : "tasks/update",
                             {entry.task->naming(), entry.answers});
  } else if (is_tool_call) {
    if (!tool) return abort(entry, tool.error());
    entry.repeatable = (*tool)->repeatable;
    std::string_view task;
    if (gateway != nullptr && !out_->modern()) task = gateway->task;
    entry.expects_task = (*tool)->needs_task && task.empty() && !out_->modern();
    if (entry.expects_task) task = R"(,"task":{})";
    listener_.before_send(request);
    entry.id = out_->request(request.method,
                             {R"("name":)", json_string(request.tool), R"(,"arguments":)",
                              request.body.empty() ? "{}" : request.body.text(), answers, task},
                             true, argument_headers((*tool)->mirrored, request.body), gateway,
                             request.meta);
  } else {
    entry.repeatable = !request.writes;
    entry.reads_epoch = reads_.epoch();
    listener_.before_send(request);
    entry.id = out_->request(request.method, {members_of(request.body), answers}, true, {}, gateway,
                             request.meta);
  }
  entry.stage = phase::sent;
  entry.paused = false;
  in_flight_.emplace(entry.id, &entry);
  start_clock(entry, now);
}

void call_table::connect(rpc_writer& out, time_point now) {
  out_ = &out;
  for (auto* entry : select([](const call& c) { return c.stage == phase::waiting; }))
    dispatch(*entry, now);
}

void call_table::set_delayed(bool is_delayed, time_point now) {
  if (std::exchange(is_delayed_, is_delayed) && !is_delayed && out_ != nullptr) connect(*out_, now);
}

bool call_table::disconnect(const error& cause, const unsent_test& is_unsent, time_point now) {
  bool second_try = false;
  out_ = nullptr;
  in_flight_.clear();
  history_.on_disconnect();
  reads_.clear();
  release(UINT64_MAX, now);
  // Another process may not know the state that their answers refer to, and start over.
  for (auto* entry : select([](const call& c) { return c.stage == phase::asking && !c.task; }))
    abort(*entry, cause);
  for (auto* entry : select([](const call& c) { return c.stage == phase::sent; })) {
    stop_clock(*entry, now);
    entry->stage = phase::waiting;
    second_try = second_try || entry->resent_after_loss;
    const bool may_have_run = !is_unsent || !is_unsent(entry->id);
    entry->id = 0;
    entry->ran_before = entry->ran_before || may_have_run;
    auto& resent = may_have_run ? entry->resent_after_loss : entry->resent_unwritten;
    if ((may_have_run && !entry->repeatable) || std::exchange(resent, true))
      abort(*entry, cause);
    else
      dispatch(*entry, now);
  }
  return second_try;
}

void call_table::release(std::uint64_t refresh, time_point now) {
  for (auto* entry : select([&](const call& c) { return c.refresh != 0 && c.refresh <= refresh; }))
    entry->stage == phase::held ? finish(*entry, std::move(entry->outcome.value()))
                                : dispatch(*entry, now);
}

void call_table::on_progress(request_id id, json_view params, time_point now) {
  const auto found = in_flight_.find(id);
  if (found == in_flight_.end()) return;
  auto& entry = *found->second;
  stop_clock(entry, now);
  start_clock(entry, now);
  if (!entry.request.wants_progress) return;
  if (!entry.report) {
    progressed_.push_back(id);
    entry.early_reports = 0;
  }
  // A gateway's client sees a few reports that were read together as it would without the gateway.
  constexpr int most_early_reports = 16;
  if (entry.gateway && entry.report && ++entry.early_reports <= most_early_reports)
    pass_on_progress(entry);
  entry.report = progress{params["progress"].number().value_or(0), params["total"].number(),
                          params["message"].string().value_or("")};
}

void call_table::flush_progress() {
  for (const auto id : progressed_)
    if (const auto found = in_flight_.find(id); found != in_flight_.end())
      pass_on_progress(*found->second);
  progressed_.clear();
}

void call_table::pass_on_progress(call& entry) {
  if (auto report = std::exchange(entry.report, {}))
    listener_.on_call_progress(entry.key, std::move(*report));
}

void call_table::set_paused(bool paused, time_point now) {
  for (const auto& [id, entry] : in_flight_) {
    if (entry->paused == paused) continue;
    stop_clock(*entry, now);
    entry->paused = paused;
    start_clock(*entry, now);
  }
}

milliseconds call_table::quiet_limit(const call& entry) const {
  if (entry.task && entry.task->awaits_result()) return milliseconds{0};
  return entry.gateway ? rules_.relayed_tool_timeout : rules_.tool_timeout;
}

void call_table::start_clock(call& entry, time_point now) {
  entry.clock_started = now;
  set_deadline(entry,
               entry.paused
                   ? never
                   : std::min(expiry(now, quiet_limit(entry)),
                              expiry(now, std::chrono::ceil<milliseconds>(entry.allowance))));
}

void call_table::stop_clock(call& entry, time_point now) {
  // An allowance of zero would mean no limit.
  if (!entry.paused && entry.allowance.count() > 0)
    entry.allowance =
        std::max(entry.allowance - (now - entry.clock_started), time_point::duration{1});
  set_deadline(entry, never);
}

void call_table::set_deadline(call& entry, time_point when) {
  if (entry.deadline != never) deadlines_.erase({entry.deadline, entry.key});
  entry.deadline = when;
  if (when != never) deadlines_.emplace_hint(deadlines_.end(), when, entry.key);
}

bool call_table::on_deadline(time_point now) {
  bool lacks_connection = false;
  while (deadline() <= now) {
    auto& entry = calls_.at(deadlines_.begin()->second);
    if (entry.stage == phase::resting && !is_out_of_time(entry, now)) {
      stop_clock(entry, now);
      lacks_connection = out_ == nullptr;
      dispatch(entry, now);
    } else {
      abort(entry, timeout_of(entry, now));
    }
  }
  return lacks_connection;
}

bool call_table::is_out_of_time(const call& entry, time_point now) {
  return entry.allowance.count() > 0 && now - entry.clock_started >= entry.allowance;
}

error call_table::timeout_of(const call& entry, time_point now) const {
  if (entry.stage == phase::waiting) return {errc::timeout, "timed out waiting for a connection"};
  if (is_out_of_time(entry, now))
    return {errc::timeout, "timed out after " + describe(rules_.max_tool_timeout) +
                               ", the most that a call may take"};
  return {errc::timeout,
          "timed out after " + describe(quiet_limit(entry)) + " without progress (toolTimeoutMs)"};
}

void call_table::cancel(call_key key, const error& reason) {
  if (const auto found = calls_.find(key); found != calls_.end()) abort(found->second, reason);
}

void call_table::cancel_all_of(std::uint64_t caller, const error& reason) {
  for (auto* entry : select([&](const call& c) { return c.key.caller == caller; }))
    abort(*entry, reason);
}

void call_table::cancel_waiting(const error& reason) {
  for (auto* entry : select([](const call& c) { return c.stage == phase::waiting; }))
    abort(*entry, reason);
}

void call_table::cancel_all(const error& reason) {
  for (auto* entry : select([](const call&) { return true; })) abort(*entry, reason);
}

void call_table::abort(call& entry, error reason) {
  // A call whose answer has already arrived gets that answer and not the error.
  if (entry.outcome) return finish(entry, std::move(*entry.outcome));
  const bool sent = in_flight_.erase(entry.id) != 0;
  if (sent) entry.task ? out_->withdraw(entry.id) : out_->cancel(entry.id, to_string(reason.code));
  if (sent) listener_.on_call_abandoned(entry.id);
  // The answer to a later request shows when the server has heard. Only a gateway has to know.
  if (sent && history_.has_gateway_calls())
    history_.on_cancelled(entry.owner(),
                          out_->request(out_->modern() ? "server/discover" : "ping"));
  if (entry.task && out_ != nullptr) out_->request("tasks/cancel", {entry.task->naming()});
  reason.delivery = sent || entry.ran_before ? delivery::may_have_run : delivery::not_sent;
  finish(entry, std::move(reason));
}

void call_table::finish(call& entry, reply outcome) {
  set_deadline(entry, never);
  if (entry.challenge != 0) host_.withdraw_question(entry.challenge);
  // A server need not announce what its own tools change.
  if (entry.request.is_tool_call() || entry.request.writes) reads_.clear();
  const auto ended = calls_.extract(entry.key);
  listener_.on_call_ended(entry.key, entry.request, std::move(outcome));
}

void call_table::list_open_requests(std::vector<request_id>& out) const {
  for (const auto& [id, entry] : in_flight_) out.push_back(id);
}

}  // namespace troupe::protocol
