#pragma once

#include <random>

#include "protocol/gateway/otlp.hpp"
#include "services/gateway/mcp_session.hpp"
#include "services/gateway/tracing/span_exporter.hpp"

namespace troupe::serving {

/// A variable of this process, for `protocol::variable_source`.
std::optional<std::string> process_variable(std::string_view name);

/// Makes a span of each call. Use it only on the reactor's thread.
class call_tracer {
 public:
  call_tracer(transports::reactor& io, runtime_adapter& host, protocol::tracing_options options);

  /// The parent is the context in the call's `_meta`, or else that of its HTTP request.
  std::unique_ptr<protocol::call_span> begin(protocol::json_view meta,
                                             const request_origin& origin);
  void end(const protocol::call_span& span, const call_record& call, bool is_listed_name);

  span_exporter& exporter() { return exporter_; }

 private:
  std::uint64_t next_id();

  const protocol::trace_sampler sampler_;
  std::mt19937_64 ids_;
  span_exporter exporter_;
};

}  // namespace troupe::serving
