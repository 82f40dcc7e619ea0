#include "services/gateway/http/request_auditor.hpp"

#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"
#include "services/host/async/callbacks.hpp"

namespace troupe::serving {
namespace {

std::string reason_in(const transports::outbound_response& response) {
  constexpr std::size_t longest_reason = 200;
  const auto& body = response.body.before;
  if (response.content_type != "application/json")
    return std::string{protocol::trim(body).substr(0, longest_reason)};
  // The complaint about a malformed message may quote its arguments.
  if (response.status == 400) return "the request is not valid MCP";
  return protocol::json_view{body}["error"]["message"].string().value_or("").substr(0,
                                                                                    longest_reason);
}

}  // namespace

request_auditor::request_auditor(transports::reactor& io, handler on_request,
                                 transports::thread_pool& pool)
    : consumer_(std::make_shared<record_consumer>()), pool_(pool), period_(io) {
  consumer_->on_request = std::move(on_request);
}

void request_auditor::refused(request_record record,
                              const transports::outbound_response& response) {
  // With 405 a client learns that there is no event stream, which is no fault.
  if (!consumer_->on_request || response.status < 400 || response.status == 405) return;
  begin_period();
  if (!quota_.admit(record.client, record.address)) return;
  record.status = response.status;
  record.reason = reason_in(response);
  add(std::move(record));
}

void request_auditor::administered(request_record record) {
  begin_period();
  const bool is_read = record.method == "GET" && record.status == 200;
  if (!is_read || reads_.emplace(record.client, record.path).second) add(std::move(record));
}

void request_auditor::begin_period() {
  if (period_.due() == protocol::never)
    period_.set_in(std::chrono::minutes{1}, [this] { end_period(); });
}

void request_auditor::end_period() {
  reads_.clear();
  if (const auto skipped = quota_.reset(); skipped > 0) add({.skipped = skipped});
}

void request_auditor::add(request_record record) {
  constexpr std::size_t most_waiting = 10'000;
  if (!consumer_->on_request || consumer_->backlog >= most_waiting) return;
  ++consumer_->backlog;
  pool_.post([to = consumer_, record = std::move(record)] {
    services::invoke_callback([&] { to->on_request(record); });
    --to->backlog;
  });
}

}  // namespace troupe::serving
