#pragma once

#include "protocol/gateway/metrics.hpp"
#include "protocol/gateway/tracing_options.hpp"
#include "services/gateway/runtime/runtime_adapter.hpp"
#include "transports/io/timer.hpp"

namespace troupe::transports {
class http_client;
class http_exchange;
}  // namespace troupe::transports

namespace troupe::serving {

/// Sends spans to a collector over OTLP/HTTP, one batch at a time. It never waits: while the
/// collector is slow or away the queue fills, and then new spans are dropped. Use it only on the
/// reactor's thread.
class span_exporter {
 public:
  /// `host` must outlive it.
  span_exporter(transports::reactor& io, runtime_adapter& host, protocol::tracing_options options);

  void add(std::string encoded_span);
  /// Sends what is waiting. Returns true once nothing is, or the collector has failed.
  bool flush();
  void write_metrics(protocol::metrics_writer& out) const;

 private:
  void schedule();
  void send();
  void on_sent(const std::optional<error>& failure);

  runtime_adapter& host_;
  const protocol::tracing_options options_;
  const std::shared_ptr<transports::http_client> client_;
  std::vector<std::string> queue_;
  /// The request under way, how many spans from the front of the queue it has, and its answer.
  std::shared_ptr<transports::http_exchange> exchange_;
  std::size_t sending_ = 0;
  int status_ = 0;
  /// For the next batch, or for the end of the request under way.
  transports::timer timer_;
  /// The pause before the batch is sent again; zero unless its last attempt has failed.
  milliseconds backoff_{0};
  bool has_warned_ = false;
  std::uint64_t exported_ = 0, dropped_ = 0;
};

}  // namespace troupe::serving
