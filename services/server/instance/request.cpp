#include <stdexcept>

#include <nlohmann/json.hpp>

#include "protocol/wire/call_meta.hpp"
#include "services/server/instance/methods.hpp"
#include "services/server/instance/pending_question.hpp"
#include "services/server/instance/reply_access.hpp"
#include "services/server/instance/request_impl.hpp"

namespace troupe {

request::impl::~impl() {
  if (!answered) owner->fail(*call, "the handler dropped the request without an answer");
}

const std::string& request::name() const {
  return impl_->name;
}

json request::arguments() const {
  return impl_->arguments.value();
}

const json_text& request::raw_arguments() const {
  return impl_->arguments;
}

json_text request::meta() const {
  const auto& call = *impl_->call;
  return call.fields.meta.is_object() ? protocol::slice(call.params, call.fields.meta)
                                      : json_text{};
}

std::string request::call_id() const {
  return protocol::call_id_in(impl_->call->fields.meta);
}

std::optional<scope> request::caller() const {
  const auto known = impl_->call->caller.lock();
  return known ? known->make_handle() : std::nullopt;
}

local_server request::server() const {
  return impl_->owner->server();
}

void request::answer(const reply& outcome) const {
  // Answering drops the request's callbacks, and one of them may hold this very handle.
  const auto self = impl_;
  auto result = reply_access::to_result(outcome, *self->target, self->name);
  if (self->answered.exchange(true)) return;
  if (result)
    self->owner->complete(*self->call, std::move(*result));
  else if (reply_access::is_not_found(outcome) && !self->call->is_tool())
    self->owner->refuse(*self->call, serving::not_found_error(self->target->kind, self->name,
                                                              result.error().message));
  else
    self->owner->fail(*self->call, result.error().message);
}

void request::report(const progress& state) const {
  impl_->owner->report(*impl_->call, state);
}

void request::log(severity level, std::string_view message) const {
  impl_->owner->log(*impl_->call, level, message);
}

pending<json_text> request::elicit(const json& params) const {
  return ask({{{}, "elicitation/create", json_text::from(params)}}).front();
}

pending<json_text> request::sample(const json& params) const {
  return ask({{{}, "sampling/createMessage", json_text::from(params)}}).front();
}

pending<json_text> request::roots() const {
  return ask({{{}, "roots/list", protocol::unchecked_json("{}")}}).front();
}

std::vector<pending<json_text>> request::ask(const std::vector<input_request>& questions) const {
  std::vector<protocol::client_question> posed;
  std::vector<std::shared_ptr<serving::pending_question>> answers;
  for (const auto& [key, method, params] : questions) {
    if (!protocol::is_question(method))
      throw std::invalid_argument("a client cannot be asked " + protocol::json_string(method));
    posed.push_back(
        {method, params.empty() ? protocol::json_view{"{}"} : protocol::json_view{params}, key});
    answers.push_back(std::make_shared<serving::pending_question>(impl_->owner, impl_->call));
  }
  impl_->owner->ask(*impl_->call, posed, answers);
  std::vector<pending<json_text>> handles;
  handles.reserve(answers.size());
  for (const auto& answer_state : answers) handles.emplace_back(answer_state);
  return handles;
}

bool request::cancelled() const {
  return impl_->call->cancelled;
}

void request::on_cancel(std::function<void()> callback) const {
  impl_->owner->on_cancel(*impl_->call, std::move(callback));
}

}  // namespace troupe
