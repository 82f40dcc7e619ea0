#pragma once

// A gateway's calls as OTLP spans, with the attributes of OpenTelemetry's conventions for MCP.

#include <chrono>
#include <span>

#include <troupe/gateway.hpp>

#include "protocol/gateway/trace_context.hpp"

namespace troupe::protocol {

/// The span of a call that is under way.
struct call_span {
  trace_context context;
  /// 0 for the root of a trace.
  std::uint64_t parent = 0;
};

/// A `Span` in Protocol Buffers. A name that no server has listed stays out of the span's own name,
/// since backends index that.
std::string encode_span(const call_span& span, const call_record& call, bool is_listed_name,
                        std::chrono::system_clock::time_point end);

/// An `ExportTraceServiceRequest` with those encoded spans.
std::string encode_export(const string_map& resource, std::span<const std::string> spans);

}  // namespace troupe::protocol
