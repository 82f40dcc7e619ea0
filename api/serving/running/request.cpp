#include <nlohmann/json.hpp>

#include "api/serving/running/question.hpp"
#include "api/serving/running/reply_access.hpp"
#include "api/serving/running/request_impl.hpp"

namespace troupe {
namespace {

pending<json_text> ask(const request::impl& asker, std::string_view method,
                       const json_text& params) {
  const auto waiter = std::make_shared<serving::question>(asker.owner, asker.call);
  asker.owner->ask(*asker.call, method, params, waiter);
  return pending<json_text>{waiter};
}

}  // namespace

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
  return troupe::ask(*impl_, "elicitation/create", json_text::from(params));
}

pending<json_text> request::sample(const json& params) const {
  return troupe::ask(*impl_, "sampling/createMessage", json_text::from(params));
}

pending<json_text> request::roots() const {
  return troupe::ask(*impl_, "roots/list", protocol::adopt("{}"));
}

bool request::cancelled() const {
  return impl_->call->cancelled;
}

void request::on_cancel(std::function<void()> callback) const {
  impl_->owner->on_cancel(*impl_->call, std::move(callback));
}

}  // namespace troupe
