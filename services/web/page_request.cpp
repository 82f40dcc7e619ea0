#include "services/web/page_request.hpp"

#include "protocol/text/text.hpp"
#include "services/web/page_connection.hpp"

namespace troupe::web {
namespace {

[[noreturn]] void refuse_parameter(std::string_view key, const char* kind) {
  throw bad_result{{errc::usage, '"' + std::string{key} + "\" must be " + kind}};
}

bool is_missing(protocol::json_view value) {
  return value.empty() || value.is_null();
}

}  // namespace

page_request::page_request(std::shared_ptr<transports::closable_executor> gate,
                           std::weak_ptr<page_connection> from, json_text message,
                           std::string bytes)
    : payload(std::move(bytes)),
      gate_(std::move(gate)),
      page_(std::move(from)),
      message_(std::move(message)),
      params_(protocol::json_view{message_}["params"]),
      id_(static_cast<std::uint64_t>(
          std::max<std::int64_t>(protocol::json_view{message_}["id"].integer().value_or(0), 0))) {}

std::string page_request::text(std::string_view key) const {
  const auto value = params_[key];
  if (!is_missing(value) && !value.is_string()) refuse_parameter(key, "text");
  return value.string().value_or("");
}

std::uint64_t page_request::number(std::string_view key) const {
  const auto value = params_[key];
  if (!is_missing(value) && value.integer().value_or(-1) < 0)
    refuse_parameter(key, "a whole number");
  return static_cast<std::uint64_t>(value.integer().value_or(0));
}

std::vector<std::string> page_request::texts(std::string_view key) const {
  const auto list = params_[key];
  if (!is_missing(list) && !list.is_array()) refuse_parameter(key, "a list of texts");
  std::vector<std::string> all;
  for (const auto& [index, each] : list.elements()) {
    if (!each.is_string()) refuse_parameter(key, "a list of texts");
    all.push_back(each.string().value_or(""));
  }
  return all;
}

json_text page_request::json(std::string_view key) const {
  const auto value = params_[key];
  return is_missing(value) ? json_text{} : protocol::slice(message_, value);
}

void page_request::on_reactor(std::function<void(page_request&)> task) {
  gate_->post([self = shared_from_this(), task = std::move(task)] { task(*self); });
}

void page_request::send_answer(std::string message, std::string bytes) {
  if (!is_open_.exchange(false) || id_ == 0) return;
  on_reactor([message = std::move(message), bytes = std::move(bytes)](page_request& self) {
    self.stop_ = nullptr;
    if (const auto to = self.page()) to->finish(self, message, bytes);
  });
}

void page_request::reply(const std::string& json, std::string bytes) {
  send_answer(protocol::object_writer{}.count("id", id_).raw("result", json).str(),
              std::move(bytes));
}

void page_request::fail(const error& failure) {
  const auto cause = protocol::object_writer{}
                         .string("code", to_string(failure.code))
                         .string("message", failure.message)
                         .string("delivery", to_string(failure.delivery))
                         .str();
  send_answer(protocol::object_writer{}.count("id", id_).raw("error", cause).str(), {});
}

void page_request::report(std::string json) {
  on_reactor([json = std::move(json)](page_request& self) {
    if (const auto to = self.page(); to && self.is_open())
      to->send(protocol::object_writer{}.count("id", self.id_).raw("report", json).str());
  });
}

void page_request::when_cancelled(std::function<void()> stop, cancellation when) {
  on_reactor([stop = std::move(stop), when](page_request& self) {
    if (!self.is_open() && !self.was_cancel_asked_) return;
    self.stop_ = stop;
    self.stops_when_ = when;
    if (self.was_cancel_asked_) self.cancel(!*self.was_cancel_asked_);
  });
}

void page_request::cancel(bool has_page_left) {
  is_open_ = false;
  was_cancel_asked_ = !has_page_left;
  const auto stop = std::exchange(stop_, nullptr);
  if (stop && (!has_page_left || stops_when_ == cancellation::also_by_leaving)) stop();
}

void run_guarded(page_request& asked, const std::function<void()>& work) {
  try {
    work();
  } catch (const bad_result& refusal) {
    asked.fail(refusal.error());
  } catch (...) {
    asked.fail({errc::server_error, protocol::current_exception_message()});
  }
}

}  // namespace troupe::web
