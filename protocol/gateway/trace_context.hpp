#pragma once

// W3C Trace Context, which HTTP carries in headers and MCP in `_meta`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// What identifies a span to other processes.
struct trace_context {
  /// The two halves of the trace's id. They are not both 0, and `span` is not 0.
  std::uint64_t trace_high = 0, trace_low = 0;
  std::uint64_t span = 0;
  bool sampled = false;
  /// The `tracestate`; may be empty.
  std::string state;
};

/// No value unless `traceparent` is valid. A `tracestate` that is too long is left out.
std::optional<trace_context> read_trace_context(std::string_view traceparent,
                                                std::string_view tracestate);

/// `meta`, which may be absent, with `context` in place of its own.
json_text with_trace_context(json_view meta, const trace_context& context);

}  // namespace troupe::protocol
