// Calls and their questions. A modern client cannot be sent a request, so a call that asks is
// parked: its request is answered with `input_required`, and the retry takes that request's place.

#include <algorithm>
#include <charconv>
#include <cmath>

#include "protocol/serving/server_session.hpp"
#include "protocol/text/text.hpp"
#include "protocol/wire/cancellation.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view client_left = "the client can no longer answer";

std::string write_log(std::size_t level, std::string_view data, std::string_view logger) {
  return write_notification("notifications/message", object_writer{}
                                                         .string("level", log_levels.at(level))
                                                         .raw("logger", logger)
                                                         .raw("data", data)
                                                         .str());
}

/// Empty, which leaves a member out, for what JSON cannot hold.
std::string number_text(double value) {
  if (!std::isfinite(value)) return {};
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

error lacks(std::string_view capability, const client_declaration& client) {
  error denied{errc::denied,
               "the client did not declare the capability " + std::string{capability}};
  if (client.modern())
    denied.rpc = object_writer{}
                     .integer("code", rpc_code::missing_capability)
                     .string("message", denied.message)
                     .raw("data", object_writer{}.raw("requiredCapabilities", capability).str())
                     .finish();
  return denied;
}

std::string with_elicitation_id(json_view params, std::string_view id) {
  object_writer out;
  for (const auto& [key, value] : params.members()) out.raw(*key.string(), value.text());
  return out.string("elicitationId", id).str();
}

}  // namespace

std::optional<rpc_error> server_session::start(open_request& request, std::string_view method,
                                               json_text params) {
  const auto& bound = setup_.limits;
  if (calls_.size() >= bound.pending_calls)
    return rpc_error{rpc_code::internal_error,
                     "past the limit of " + std::to_string(bound.pending_calls) + " open requests"};
  if (call_bytes_ + params.text().size() > bound.queued_bytes)
    return rpc_error{
        rpc_code::internal_error,
        "past the limit of " + describe_bytes(bound.queued_bytes) + " in open requests"};
  const auto id = ++last_call_;
  call_bytes_ += params.text().size();
  requested_.emplace(request.key(), id);
  const auto& call =
      calls_.emplace(id, open_call{method, params, std::move(request)}).first->second;
  out_.events.emplace_back(call_started{id, method, std::move(params), declaration_of(call)});
  return {};
}

std::optional<rpc_error> server_session::resume(open_request& request, std::string_view method,
                                                json_view params) {
  const auto state = params["requestState"];
  const auto parked = std::ranges::find_if(
      parked_, [&](call_id candidate) { return state.is(calls_.at(candidate).request_state); });
  if (parked == parked_.end())
    return rpc_error{rpc_code::invalid_params, "\"requestState\" is unknown, used or expired"};
  const auto id = *parked;
  auto& call = calls_.at(id);
  if (call.method != method || !same_subject(call.params, params))
    return rpc_error{rpc_code::invalid_params, "\"requestState\" belongs to a different request"};

  parked_.erase(parked);
  call.request_state.clear();
  call.request = std::move(request);
  requested_.emplace(call.request.key(), id);
  const auto answers = params["inputResponses"];
  for (const auto& [question, entry] : std::exchange(call.questions, {})) {
    const auto answer = answers[entry.key];
    const json_view asked{entry.text};
    const auto missing = missing_capability(call.request.declaration,
                                            asked["method"].string().value_or(""), asked["params"]);
    if (answer.is_object())
      out_.events.emplace_back(
          question_settled{question, unchecked_json(std::string{answer.text()})});
    else if (!missing.empty())
      out_.events.emplace_back(
          question_settled{question, lacks(missing, call.request.declaration)});
    else
      call.questions.emplace(question, entry);
  }
  if (call.held)
    finish(id, std::move(*call.held));
  else if (!call.questions.empty())
    park(id, call);
  return {};
}

void server_session::park(call_id id, open_call& call) {
  object_writer questions;
  for (const auto& [question, entry] : call.questions) questions.raw(entry.key, entry.text);
  call.request_state = setup_.mint_secret();
  call.parked_at = now_;
  respond(call.request, {},
          object_writer{}
              .string("resultType", "input_required")
              .raw("inputRequests", questions.str())
              .string("requestState", call.request_state)
              .finish());
  out_.messages.back().request_state = call.request_state;
  requested_.erase(call.request.key());
  parked_.push_back(id);
  if (input_ended_ || parked_.size() > setup_.max_parked) cancel(parked_.front());
}

void server_session::advance(time_point now) {
  now_ = now;
  while (!parked_.empty() && deadline() <= now) cancel(parked_.front());
}

time_point server_session::deadline() const {
  return parked_.empty() ? never : calls_.at(parked_.front()).parked_at + setup_.max_parked_time;
}

void server_session::end_input() {
  input_ended_ = true;
  while (!parked_.empty()) cancel(parked_.front());
  for (auto& [id, call] : calls_) drop_questions(call, client_left);
}

void server_session::complete(call_id call, json_text result) {
  finish(call, std::move(result));
}

void server_session::fail(call_id call, rpc_error reason) {
  finish(call, std::move(reason));
}

void server_session::finish(call_id id, outcome ending) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  auto& call = found->second;
  drop_questions(call, "the request was answered first");
  if (call.request_state.empty()) {
    respond(call.request, call.method, ending);
    forget(id);
  } else if (!call.held) {
    call.held = std::move(ending);
  }
}

void server_session::cancel(call_id id) {
  auto& call = calls_.at(id);
  if (!call.held) out_.events.emplace_back(call_cancelled{id});
  drop_questions(call, "the request was cancelled");
  forget(id);
}

void server_session::forget(call_id id) {
  const auto call = std::move(calls_.extract(id).mapped());
  call_bytes_ -= call.params.text().size();
  if (call.request_state.empty())
    requested_.erase(call.request.key());
  else
    std::erase(parked_, id);
}

void server_session::report(call_id call, const progress& state) {
  auto* open = waiting_request(call);
  if (open == nullptr || open->request.progress_token.empty() || !std::isfinite(state.done)) return;
  auto& done = open->request.progress_done;
  if (done && state.done <= *done) return;
  done = state.done;
  object_writer params;
  params.raw("progressToken", open->request.progress_token).raw("progress", number_text(*done));
  if (state.total) params.raw("total", number_text(*state.total));
  if (!state.message.empty()) params.string("message", state.message);
  out_.messages.push_back(
      {write_notification("notifications/progress", params.str()), open->request.key()});
}

void server_session::log(call_id call, std::size_t level, std::string_view data,
                         std::string_view logger) {
  const auto* open = waiting_request(call);
  if (open == nullptr || level < declaration_of(*open).log_level.value_or(log_levels.size()))
    return;
  out_.messages.push_back({write_log(level, data, logger), open->request.key()});
}

void server_session::log_outside_call(std::size_t level, std::string_view data,
                                      std::string_view logger) {
  if (level >= legacy_.log_level.value_or(log_levels.size()))
    out_.messages.push_back({write_log(level, data, logger)});
}

std::vector<question_id> server_session::ask(call_id call,
                                             const std::vector<client_question>& questions) {
  std::vector<question_id> ids;
  ids.reserve(questions.size());
  for (const auto& asked : questions) {
    ids.push_back(++last_question_);
    if (auto refused = add_question(call, ids.back(), asked))
      out_.events.emplace_back(question_settled{ids.back(), std::move(*refused)});
  }
  if (auto* open = waiting_request(call);
      open && declaration_of(*open).modern() && !open->questions.empty())
    park(call, *open);
  return ids;
}

std::optional<error> server_session::add_question(call_id id, question_id question,
                                                  const client_question& asked) {
  const auto found = calls_.find(id);
  if (found == calls_.end() || found->second.held)
    return error{errc::cancelled, "the request has ended"};
  auto& open = found->second;
  const auto& [method, params, key] = asked;
  if (!params.is_object()) return error{errc::usage, "a question's parameters must be an object"};
  const auto& client = declaration_of(open);
  if (const auto missing = missing_capability(client, method, params); !missing.empty())
    return lacks(missing, client);

  if (client.modern()) {
    const bool named = !key.empty() && open.asked_keys.insert(key).second;
    const auto in_advance = named ? json_view{open.params}["inputResponses"][key] : json_view{};
    if (in_advance.is_object())
      out_.events.emplace_back(question_settled{question, slice(open.params, in_advance)});
    else
      open.questions[question] = {
          named ? key : 'q' + std::to_string(question),
          object_writer{}.string("method", method).raw("params", params.text()).str()};
    return {};
  }
  if (input_ended_) return error{errc::cancelled, std::string{client_left}};
  open.questions[question];
  sent_questions_.emplace(question, id);
  const bool needs_id = params["mode"].is("url") && params["elicitationId"].empty();
  out_.messages.push_back(
      {write_request(question, method,
                     needs_id ? with_elicitation_id(params, setup_.mint_secret())
                              : std::string{params.text()}),
       open.request.key()});
  return {};
}

void server_session::withdraw(call_id call, question_id question) {
  const auto found = calls_.find(call);
  if (found != calls_.end() && found->second.questions.erase(question) > 0)
    drop_question(found->second, question, "the server withdrew the question");
}

void server_session::settle(question_id question, result<json_text> answer) {
  const auto asker = sent_questions_.extract(question);
  if (!asker) return;
  calls_.at(asker.mapped()).questions.erase(question);
  out_.events.emplace_back(question_settled{question, std::move(answer)});
}

void server_session::drop_questions(open_call& call, std::string_view why) {
  for (const auto& [question, entry] : std::exchange(call.questions, {}))
    drop_question(call, question, why);
}

void server_session::drop_question(const open_call& call, question_id question,
                                   std::string_view why) {
  if (sent_questions_.erase(question) > 0)
    out_.messages.push_back(
        {write_cancellation(std::to_string(question), why), call.request.key()});
  out_.events.emplace_back(
      question_settled{question, error{errc::cancelled, std::string{why}, delivery::may_have_run}});
}

server_session::open_call* server_session::waiting_request(call_id id) {
  const auto found = calls_.find(id);
  return found != calls_.end() && found->second.request_state.empty() ? &found->second : nullptr;
}

const client_declaration& server_session::declaration_of(const open_call& call) const {
  return call.request.declaration.modern() ? call.request.declaration : legacy_;
}

}  // namespace troupe::protocol
