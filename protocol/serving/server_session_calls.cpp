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

/// Gives empty text for a number that JSON cannot hold, so that `object_writer` leaves it out.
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

std::vector<incoming_call_ptr> server_session::open_calls() const {
  auto all = parked_;
  for (const auto& [key, call] : requested_) all.push_back(call);
  return all;
}

std::optional<rpc_error> server_session::start(open_request& request, std::string_view method,
                                               const incoming_message& message) {
  const auto& bound = setup_.limits;
  auto params = message.rpc.params.is_object() ? slice(message.source.text, message.rpc.params)
                                               : unchecked_json("{}");
  if (requested_.size() + parked_.size() >= bound.pending_calls)
    return rpc_error{rpc_code::internal_error,
                     "past the limit of " + std::to_string(bound.pending_calls) + " open requests"};
  if (call_bytes_ + params.text().size() > bound.queued_bytes)
    return rpc_error{
        rpc_code::internal_error,
        "past the limit of " + describe_bytes(bound.queued_bytes) + " in open requests"};
  call_bytes_ += params.text().size();
  auto call = setup_.make_call();
  if (method.empty()) call->own_method = message.rpc.method.string().value();
  call->method = method.empty() ? call->own_method : method;
  call->params = std::move(params);
  call->fields = message.params;
  call->request_ = std::move(request);
  requested_.emplace(call->request_.key, call);
  out_.events.emplace_back(call_started{std::move(call)});
  return {};
}

std::optional<rpc_error> server_session::resume(open_request& request,
                                                const incoming_message& retry) {
  const auto parked = std::ranges::find_if(parked_, [&](const incoming_call_ptr& candidate) {
    return retry.params.request_state.is(candidate->resume_state_);
  });
  if (parked == parked_.end())
    return rpc_error{rpc_code::invalid_params, "\"requestState\" is unknown, used or expired"};
  const auto call = *parked;
  if (!retry.rpc.method.is(call->method) || !same_subject(call->params, retry.rpc.params))
    return rpc_error{rpc_code::invalid_params, "\"requestState\" belongs to a different request"};

  parked_.erase(parked);
  call->stage_ = stage::requested;
  call->request_ = std::move(request);
  requested_.emplace(call->request_.key, call);
  const auto& client = call->request_.declaration;
  for (const auto& [question, entry] : std::exchange(call->questions_, {})) {
    const auto answer = retry.params.input_responses[entry.key];
    const json_view asked{entry.text};
    const auto missing =
        missing_capability(client, asked["method"].string().value_or(""), asked["params"]);
    if (answer.is_object())
      out_.events.emplace_back(
          question_settled{question, unchecked_json(std::string{answer.text()})});
    else if (!missing.empty())
      out_.events.emplace_back(question_settled{question, lacks(missing, client)});
    else
      call->questions_.emplace(question, entry);
  }
  if (auto held = std::exchange(call->held_outcome_, {}))
    finish(*call, std::move(*held));
  else if (!call->questions_.empty())
    park(*call);
  return {};
}

void server_session::park(incoming_request_record& call) {
  object_writer questions;
  for (const auto& [question, entry] : call.questions_) questions.raw(entry.key, entry.text);
  call.stage_ = stage::parked;
  call.resume_state_ = setup_.mint_secret();
  call.parked_at_ = now_;
  respond(call.request_, {},
          object_writer{}
              .string("resultType", "input_required")
              .raw("inputRequests", questions.str())
              .string("requestState", call.resume_state_)
              .finish());
  out_.messages.back().request_state = call.resume_state_;
  parked_.push_back(std::move(requested_.extract(call.request_.key).mapped()));
  if (input_ended_ || parked_.size() > setup_.max_parked) cancel(*parked_.front());
}

void server_session::advance(time_point now) {
  now_ = now;
  while (!parked_.empty() && deadline() <= now) cancel(*parked_.front());
}

time_point server_session::deadline() const {
  return parked_.empty() ? never : parked_.front()->parked_at_ + setup_.max_parked_time;
}

void server_session::end_input() {
  input_ended_ = true;
  while (!parked_.empty()) cancel(*parked_.front());
  for (const auto& [key, call] : requested_) drop_questions(*call, client_left);
}

void server_session::finish(incoming_request_record& call, outcome ending) {
  if (call.has_ended()) return;
  drop_questions(call, "the request was answered first");
  if (call.stage_ == stage::parked) {
    call.held_outcome_ = std::make_unique<incoming_request_record::outcome>(std::move(ending));
    return;
  }
  respond(call.request_, call.own_method.empty() ? call.method : std::string_view{}, ending);
  remove(call);
}

void server_session::cancel(incoming_request_record& call) {
  const bool application_has_it = !call.has_ended();
  const auto removed = remove(call);
  if (application_has_it) out_.events.emplace_back(call_cancelled{removed});
  drop_questions(call, "the request was cancelled");
}

/// Closes an open call, and returns the session's share of it.
incoming_call_ptr server_session::remove(incoming_request_record& call) {
  call_bytes_ -= call.params.text().size();
  if (std::exchange(call.stage_, stage::closed) == stage::requested)
    return std::move(requested_.extract(call.request_.key).mapped());
  const auto parked = std::ranges::find_if(
      parked_, [&](const incoming_call_ptr& candidate) { return candidate.get() == &call; });
  auto removed = std::move(*parked);
  parked_.erase(parked);
  return removed;
}

void server_session::report(incoming_request_record& call, const progress& state) {
  auto& request = call.request_;
  if (call.stage_ != stage::requested || request.progress_token.empty() ||
      !std::isfinite(state.done))
    return;
  auto& done = request.progress_done;
  if (done && state.done <= *done) return;
  done = state.done;
  object_writer params;
  params.raw("progressToken", request.progress_token).raw("progress", number_text(*done));
  if (state.total) params.raw("total", number_text(*state.total));
  if (!state.message.empty()) params.string("message", state.message);
  out_.messages.push_back(
      {write_notification("notifications/progress", params.str()), request.key});
}

void server_session::log(const incoming_request_record& call, std::size_t level,
                         std::string_view data, std::string_view logger) {
  if (call.stage_ == stage::requested && level >= least_log_level(declaration_of(call)))
    out_.messages.push_back({write_log(level, data, logger), call.request_.key});
}

void server_session::log_outside_call(std::size_t level, std::string_view data,
                                      std::string_view logger) {
  if (level >= least_log_level(legacy_)) out_.messages.push_back({write_log(level, data, logger)});
}

std::size_t server_session::least_log_level(const client_declaration& client) const {
  constexpr std::size_t debug = 0;
  constexpr std::size_t info = 1;
  if (client.revision.empty() || client.modern())
    return client.log_level.value_or(log_levels.size());
  return client.log_level.value_or(setup_.is_transparent ? debug : info);
}

void server_session::notify(const incoming_request_record* call, std::string_view method,
                            std::string_view params) {
  if (call != nullptr && call->stage_ == stage::requested)
    out_.messages.push_back({write_notification(method, params), call->request_.key});
  else if (!legacy_.revision.empty())
    out_.messages.push_back({write_notification(method, params)});
}

std::vector<question_id> server_session::ask(incoming_request_record& call,
                                             const std::vector<client_question>& questions) {
  std::vector<question_id> ids;
  ids.reserve(questions.size());
  for (const auto& asked : questions) {
    ids.push_back(++last_question_);
    if (auto refused = add_question(call, ids.back(), asked))
      out_.events.emplace_back(question_settled{ids.back(), std::move(*refused)});
  }
  if (call.stage_ == stage::requested && call.modern() && !call.questions_.empty()) park(call);
  return ids;
}

std::optional<error> server_session::add_question(incoming_request_record& call,
                                                  question_id question,
                                                  const client_question& asked) {
  if (call.has_ended()) return error{errc::cancelled, "the request has ended"};
  const auto& [method, params, key] = asked;
  if (!params.is_object()) return error{errc::usage, "a question's parameters must be an object"};
  const auto& client = declaration_of(call);
  if (const auto missing = missing_capability(client, method, params); !missing.empty())
    return lacks(missing, client);

  if (client.modern()) {
    const bool named = !key.empty() && call.asked_keys_.insert(key).second;
    const auto in_advance = named ? call.fields.input_responses[key] : json_view{};
    if (in_advance.is_object())
      out_.events.emplace_back(question_settled{question, slice(call.params, in_advance)});
    else
      call.questions_[question] = {
          named ? key : 'q' + std::to_string(question),
          object_writer{}.string("method", method).raw("params", params.text()).str()};
    return {};
  }
  if (input_ended_) return error{errc::cancelled, std::string{client_left}};
  call.questions_[question];
  sent_questions_.emplace(question, &call);
  const bool needs_id = params["mode"].is("url") && params["elicitationId"].empty();
  out_.messages.push_back(
      {write_request(question, method,
                     needs_id ? with_elicitation_id(params, setup_.mint_secret())
                              : std::string{params.text()}),
       call.request_.key});
  return {};
}

void server_session::withdraw(incoming_request_record& call, question_id question) {
  if (call.questions_.erase(question) > 0)
    drop_question(call, question, "the server withdrew the question");
}

void server_session::settle(question_id question, result<json_text> answer) {
  const auto asker = sent_questions_.extract(question);
  if (!asker) return;
  asker.mapped()->questions_.erase(question);
  out_.events.emplace_back(question_settled{question, std::move(answer)});
}

void server_session::drop_questions(incoming_request_record& call, std::string_view why) {
  for (const auto& [question, entry] : call.questions_) drop_question(call, question, why);
  call.questions_.clear();
}

void server_session::drop_question(const incoming_request_record& call, question_id question,
                                   std::string_view why) {
  if (sent_questions_.erase(question) > 0)
    out_.messages.push_back({write_cancellation(std::to_string(question), why), call.request_.key});
  out_.events.emplace_back(
      question_settled{question, error{errc::cancelled, std::string{why}, delivery::may_have_run}});
}

}  // namespace troupe::protocol
