#pragma once

// What OpenTelemetry's standard variables say about traces.

#include <chrono>
#include <functional>

#include <troupe/settings.hpp>

#include "protocol/gateway/trace_context.hpp"
#include "protocol/http/fields.hpp"
#include "protocol/http/network.hpp"

namespace troupe::protocol {

using variable_source = std::function<std::optional<std::string>(std::string_view)>;

/// Looks variables up in `environment`, which must outlive the result.
variable_source variables_in(const string_map& environment);

/// Decides which traces are recorded.
struct trace_sampler {
  bool follows_parent = true;
  double ratio = 1;

  /// `parent` is null for a new trace. Every process with one ratio decides the same.
  bool samples(const trace_context* parent, std::uint64_t trace_low) const;
};

struct tracing_options {
  url endpoint;
  header_list headers;
  network_policy network;
  /// The attributes of the resource, with `service.name`.
  string_map resource;
  trace_sampler sampler;
  milliseconds timeout{10'000};
  /// How long a span waits for others to fill its batch.
  milliseconds delay{5'000};
  std::size_t most_queued = 2'048;
};

/// The URL that the variables name for traces; empty if none. Fails with `config` if they ask for
/// another protocol than OTLP/HTTP.
result<std::string> traces_endpoint_in(const variable_source& variable);

/// No value if the variables switch tracing off. Fails with `config`, naming the variable but never
/// its value.
result<std::optional<tracing_options>> read_tracing_options(const std::string& endpoint,
                                                            const variable_source& variable);

}  // namespace troupe::protocol
