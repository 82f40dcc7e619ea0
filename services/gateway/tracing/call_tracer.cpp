#include "services/gateway/tracing/call_tracer.hpp"

#include <algorithm>
#include <cstdlib>

#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

std::mt19937_64 seeded_generator() {
  const auto secret = transports::random_secret();
  std::seed_seq seed(secret.begin(), secret.end());
  return std::mt19937_64{seed};
}

}  // namespace

std::optional<std::string> process_variable(std::string_view name) {
  const char* value = std::getenv(std::string{name}.c_str());
  return value != nullptr ? std::optional<std::string>{value} : std::nullopt;
}

call_tracer::call_tracer(transports::reactor& io, runtime_adapter& host,
                         protocol::tracing_options options)
    : sampler_(options.sampler),
      ids_(seeded_generator()),
      exporter_(io, host, std::move(options)) {}

std::uint64_t call_tracer::next_id() {
  return std::max<std::uint64_t>(ids_(), 1);
}

std::unique_ptr<protocol::call_span> call_tracer::begin(protocol::json_view meta,
                                                        const request_origin& origin) {
  auto parent = protocol::read_trace_context(meta["traceparent"].string().value_or(""),
                                             meta["tracestate"].string().value_or(""));
  if (!parent) parent = protocol::read_trace_context(origin.traceparent, origin.tracestate);
  auto span = std::make_unique<protocol::call_span>();
  auto& context = span->context;
  context = parent ? *parent : protocol::trace_context{next_id(), next_id()};
  span->parent = std::exchange(context.span, next_id());
  context.sampled = sampler_.samples(parent ? &*parent : nullptr, context.trace_low);
  return span;
}

void call_tracer::end(const protocol::call_span& span, const call_record& call,
                      bool is_listed_name) {
  if (span.context.sampled)
    exporter_.add(
        protocol::encode_span(span, call, is_listed_name, std::chrono::system_clock::now()));
}

}  // namespace troupe::serving
