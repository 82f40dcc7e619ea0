#pragma once

#include <atomic>
#include <set>

#include <troupe/gateway.hpp>

#include "protocol/gateway/refusal_quota.hpp"
#include "transports/http/server/http_messages.hpp"
#include "transports/io/timer.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::serving {

/// Hands the records of refused requests and of administrators' actions to the host.
class request_auditor {
 public:
  using handler = decltype(gateway_options::on_request);

  /// `on_request` may be empty.
  request_auditor(transports::reactor& io, handler on_request, transports::thread_pool& pool);
  ~request_auditor() { end_period(); }

  /// Records it if `response` is a refusal, and the minute's quota allows.
  void refused(request_record record, const transports::outbound_response& response);
  /// Records an administrator's request. `logs --follow` polls, so a read that is repeated within
  /// the minute is left out.
  void administered(request_record record);

 private:
  /// Shared with the pool's threads.
  struct record_consumer {
    handler on_request;
    std::atomic<std::size_t> backlog{0};
  };

  void begin_period();
  void end_period();
  void add(request_record record);

  const std::shared_ptr<record_consumer> consumer_;
  transports::thread_pool& pool_;
  protocol::refusal_quota quota_;
  /// The client and the path of each successful read in this period.
  std::set<std::pair<std::string, std::string>> reads_;
  transports::timer period_;
};

}  // namespace troupe::serving
