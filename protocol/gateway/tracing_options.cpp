#include "protocol/gateway/tracing_options.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// One variable. OpenTelemetry counts an empty one as unset.
struct otel_variable {
  otel_variable(const variable_source& source, std::string full_name)
      : name(std::move(full_name)), value(trim(source(name).value_or(""))) {}

  error wrong(const std::string& expected) const {
    return {errc::config, name + " must be " + expected};
  }

  std::string name, value;
};

/// The exporter's variable for traces, or else the one for all signals.
otel_variable exporter_variable(const variable_source& source, const std::string& suffix) {
  otel_variable own{source, "OTEL_EXPORTER_OTLP_TRACES_" + suffix};
  return own.value.empty() ? otel_variable{source, "OTEL_EXPORTER_OTLP_" + suffix} : own;
}

/// Reads `key=value,...`, whose values are percent-encoded.
result<header_list> read_pairs(const otel_variable& list) {
  header_list pairs;
  std::istringstream parts{list.value};
  for (std::string part; std::getline(parts, part, ',');) {
    if (trim(part).empty()) continue;
    const auto equals = part.find('=');
    if (equals == std::string::npos) return list.wrong("a list such as key=value,other=value");
    pairs.emplace_back(trim(part.substr(0, equals)), percent_decode(trim(part.substr(equals + 1))));
  }
  return pairs;
}

result<std::int64_t> read_positive(const otel_variable& number, std::int64_t usual) {
  if (number.value.empty()) return usual;
  const auto value = json_view{number.value}.integer().value_or(0);
  if (value <= 0) return number.wrong("a positive whole number");
  return value;
}

result<trace_sampler> read_sampler(const variable_source& source) {
  constexpr std::string_view parent_based = "parentbased_";
  const otel_variable sampler{source, "OTEL_TRACES_SAMPLER"};
  if (sampler.value.empty()) return trace_sampler{};
  auto kind = lower_case(sampler.value);
  const bool follows_parent = kind.starts_with(parent_based);
  if (follows_parent) kind.erase(0, parent_based.size());
  if (kind == "always_on" || kind == "always_off")
    return trace_sampler{follows_parent, kind == "always_on" ? 1.0 : 0.0};
  if (kind != "traceidratio")
    return sampler.wrong("always_on, always_off or traceidratio, with or without parentbased_");
  const otel_variable argument{source, "OTEL_TRACES_SAMPLER_ARG"};
  const auto ratio = argument.value.empty() ? 1 : json_view{argument.value}.number().value_or(-1);
  if (!(ratio >= 0 && ratio <= 1)) return argument.wrong("a number from 0 to 1");
  return trace_sampler{follows_parent, ratio};
}

bool is_tracing_off(const variable_source& source) {
  const auto exporters = lower_case(otel_variable{source, "OTEL_TRACES_EXPORTER"}.value);
  return equals_ignoring_case(otel_variable{source, "OTEL_SDK_DISABLED"}.value, "true") ||
         (!exporters.empty() && exporters.find("otlp") == std::string::npos);
}

}  // namespace

variable_source variables_in(const string_map& environment) {
  return [&environment](std::string_view name) {
    const auto found = environment.find(name);
    return found != environment.end() ? std::optional{found->second} : std::nullopt;
  };
}

bool trace_sampler::samples(const trace_context* parent, std::uint64_t trace_low) const {
  // Trace Context makes the last 56 bits of an id random.
  constexpr int random_bits = 56;
  if (parent != nullptr && follows_parent) return parent->sampled;
  return trace_low % (std::uint64_t{1} << random_bits) <
         static_cast<std::uint64_t>(std::ldexp(ratio, random_bits));
}

result<std::string> traces_endpoint_in(const variable_source& variable) {
  auto endpoint = exporter_variable(variable, "ENDPOINT");
  if (endpoint.value.empty() || is_tracing_off(variable)) return std::string{};
  if (const auto kind = exporter_variable(variable, "PROTOCOL");
      !kind.value.empty() && !lower_case(kind.value).starts_with("http/"))
    return kind.wrong("http/protobuf");
  if (!parse_url(endpoint.value)) return endpoint.wrong("an http or https URL");
  if (endpoint.name == "OTEL_EXPORTER_OTLP_ENDPOINT")
    endpoint.value += endpoint.value.ends_with('/') ? "v1/traces" : "/v1/traces";
  return endpoint.value;
}

result<std::optional<tracing_options>> read_tracing_options(const std::string& endpoint,
                                                            const variable_source& variable) {
  if (endpoint.empty() || is_tracing_off(variable)) return std::optional<tracing_options>{};
  const auto target = parse_url(endpoint);
  if (!target) return error{errc::config, "the URL for traces " + target.error().message};
  tracing_options options{.endpoint = *target, .network = network_from(variable)};
  options.network.ca_file = exporter_variable(variable, "CERTIFICATE").value;

  const auto header_variable = exporter_variable(variable, "HEADERS");
  auto headers = read_pairs(header_variable);
  if (!headers) return headers.error();
  for (const auto& [name, value] : *headers)
    if (!check_header(name, value)) return header_variable.wrong("a list of valid HTTP headers");
  options.headers = std::move(*headers);

  const auto attributes = read_pairs({variable, "OTEL_RESOURCE_ATTRIBUTES"});
  if (!attributes) return attributes.error();
  options.resource = {attributes->begin(), attributes->end()};
  if (const otel_variable service{variable, "OTEL_SERVICE_NAME"}; !service.value.empty())
    options.resource["service.name"] = service.value;
  options.resource.emplace("service.name", "troupe");

  const auto sampler = read_sampler(variable);
  if (!sampler) return sampler.error();
  options.sampler = *sampler;

  const auto timeout =
      read_positive(exporter_variable(variable, "TIMEOUT"), options.timeout.count());
  const auto delay = read_positive({variable, "OTEL_BSP_SCHEDULE_DELAY"}, options.delay.count());
  const auto queued = read_positive({variable, "OTEL_BSP_MAX_QUEUE_SIZE"},
                                    static_cast<std::int64_t>(options.most_queued));
  for (const auto* number : {&timeout, &delay, &queued})
    if (!*number) return number->error();
  options.timeout = milliseconds{*timeout};
  options.delay = milliseconds{*delay};
  options.most_queued = static_cast<std::size_t>(*queued);
  return std::optional{std::move(options)};
}

}  // namespace troupe::protocol
