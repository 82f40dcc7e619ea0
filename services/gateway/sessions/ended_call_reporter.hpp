#pragma once

#include <atomic>

#include "protocol/gateway/metrics.hpp"
#include "services/gateway/context.hpp"
#include "transports/io/timer.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

/// Counts the calls that have ended, and hands them to the host in batches, so that no call has to
/// wake another thread.
class ended_call_reporter {
 public:
  using handler = decltype(gateway_options::on_call);

  /// `on_call` may be empty. `pool` has one thread, which keeps the order.
  ended_call_reporter(gateway_context& context, handler on_call, transports::thread_pool& pool);
  ~ended_call_reporter() { flush(); }

  /// The metrics count an unknown server or tool under an empty name, so that no client can add
  /// labels.
  void add(call_record&& record, bool is_known_server, bool is_listed_name);
  /// `lost_later` counts the records that the host was given and could not write.
  void write_metrics(protocol::metrics_writer& out, std::uint64_t lost_later) const;

 private:
  /// Shared with the pool's thread.
  struct audit_consumer {
    handler on_call;
    std::atomic<std::size_t> backlog{0};
  };

  void flush();

  const audit_writer& write_batch_;
  const std::shared_ptr<audit_consumer> consumer_;
  transports::thread_pool& pool_;
  transports::timer timer_;
  std::vector<call_record> unflushed_;
  std::uint64_t dropped_ = 0;
  protocol::call_statistics statistics_;
};

}  // namespace troupe::serving
