#include "services/gateway/tracing/span_exporter.hpp"

#include <algorithm>

#include "protocol/gateway/otlp.hpp"
#include "protocol/text/text.hpp"
#include "transports/http/client/client.hpp"

namespace troupe::serving {
namespace {

constexpr std::size_t spans_in_a_batch = 512;

std::shared_ptr<transports::http_client> make_collector_client(
    transports::reactor& io, runtime_adapter& host, const protocol::tracing_options& options) {
  const std::shared_ptr<transports::http_context> context{new transports::http_context{
      io,
      [&host](std::function<void()> task) { host.offload(std::move(task)); },
      {io, transports::system_addresses}}};
  return std::make_shared<transports::http_client>(
      context, transports::dialer::rules{options.network, options.timeout, limits{}.header_bytes});
}

}  // namespace

span_exporter::span_exporter(transports::reactor& io, runtime_adapter& host,
                             protocol::tracing_options options)
    : host_(host),
      options_(std::move(options)),
      client_(make_collector_client(io, host, options_)),
      timer_(io) {}

void span_exporter::add(std::string encoded_span) {
  if (queue_.size() >= options_.most_queued) {
    ++dropped_;
    return;
  }
  queue_.push_back(std::move(encoded_span));
  if (!exchange_ && backoff_.count() == 0) schedule();
}

void span_exporter::schedule() {
  if (queue_.size() >= std::min(spans_in_a_batch, options_.most_queued))
    send();
  else if (!queue_.empty() && timer_.due() == protocol::never)
    timer_.set_in(options_.delay, [this] { send(); });
}

bool span_exporter::flush() {
  if (queue_.empty() || backoff_.count() > 0) return true;
  if (!exchange_) send();
  return false;
}

void span_exporter::send() {
  sending_ = std::min(queue_.size(), spans_in_a_batch);
  status_ = 0;
  exchange_ = client_->start(
      {"POST",
       options_.endpoint,
       {{"Content-Type", "application/x-protobuf"}},
       options_.headers,
       std::make_shared<std::string>(
           protocol::encode_export(options_.resource, std::span{queue_}.first(sending_)))},
      {[this](const transports::response_head& head, const protocol::url*) {
         status_ = head.status;
       },
       [](std::string_view) {}, [this](const std::optional<error>& failure) { on_sent(failure); }});
  timer_.set_in(options_.timeout, [this] {
    on_sent(error{errc::timeout, "did not answer within " + protocol::describe(options_.timeout)});
  });
}

void span_exporter::on_sent(const std::optional<error>& failure) {
  constexpr milliseconds first_backoff{1'000}, longest_backoff{30'000};
  const bool is_accepted = status_ / 100 == 2;
  if (!std::exchange(has_warned_, !is_accepted) && !is_accepted)
    host_.warn(protocol::escape_line(
        "spans are not getting through: the collector at " + options_.endpoint.shown() + ' ' +
        (status_ == 0 && failure ? failure->message : "answered " + std::to_string(status_))));
  exchange_.reset();
  timer_.cancel();
  // OTLP allows a retry only after these.
  if (status_ == 0 || status_ == 429 || (status_ >= 502 && status_ <= 504)) {
    backoff_ = std::clamp(2 * backoff_, first_backoff, longest_backoff);
    return timer_.set_in(backoff_, [this] { send(); });
  }
  backoff_ = {};
  (is_accepted ? exported_ : dropped_) += sending_;
  queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(sending_));
  schedule();
}

void span_exporter::write_metrics(protocol::metrics_writer& out) const {
  out.family("spans_total", "counter", "Spans that the collector took, and those that were lost.");
  out.sample(protocol::metrics_writer::label("outcome", "exported"), exported_);
  out.sample(protocol::metrics_writer::label("outcome", "dropped"), dropped_);
}

}  // namespace troupe::serving
