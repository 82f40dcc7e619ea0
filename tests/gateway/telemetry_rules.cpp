// The rules behind traces, labels and the audit, which need no gateway.

#include "protocol/gateway/access.hpp"
#include "protocol/gateway/metrics.hpp"
#include "protocol/gateway/refusal_quota.hpp"
#include "protocol/gateway/tracing_options.hpp"
#include "tests/support/test.hpp"

namespace telemetry_rules {

using namespace troupe;
using namespace troupe::protocol;

const std::string trace_id = "0af7651916cd43dd8448eb211c80319c";
const std::string span_id = "00f067aa0ba902b7";
const std::string ids = '-' + trace_id + '-' + span_id + '-';

CAF_TEST(only a valid traceparent is joined) {
  CAF_CHECK(read_trace_context("00" + ids + "01", {}).value().sampled);
  CAF_CHECK(!read_trace_context("00" + ids + "02", {}).value().sampled);
  CAF_CHECK(read_trace_context("cc" + ids + "01-later", {}));
  for (const auto& wrong :
       {std::string{}, "00" + ids + '1', "00" + ids + "01-more", "ff" + ids + "01",
        "cc" + ids + "01x", "00" + ids + "0G", "00-" + std::string(32, '0') + '-' + span_id + "-01",
        "00-" + std::string(32, 'A') + '-' + span_id + "-01",
        "00-" + trace_id + '-' + std::string(16, '0') + "-01"})
    CAF_CHECK(!read_trace_context(wrong, {}));
  CAF_CHECK(read_trace_context("00" + ids + "01", std::string(513, 'x')).value().state.empty());
}

CAF_TEST(the context replaces that of the caller and keeps the rest of its meta) {
  const auto context = read_trace_context("00" + ids + "01", "a=\"b").value();
  const std::string_view meta = R"({"traceparent":"old","mine":1.0,"tracestate":"old"})";
  CAF_CHECK_EQUAL(std::string{with_trace_context(json_view{meta}, context).text()},
                  R"({"tracestate":"a=\"b","traceparent":"00)" + ids + R"(01","mine":1.0})");
}

CAF_TEST(the standard variables name the endpoint) {
  const auto endpoint = [](const string_map& variables) {
    const auto found = traces_endpoint_in(variables_in(variables));
    return found ? *found : found.error().message;
  };
  const std::pair base{"OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318/"};
  CAF_CHECK_EQUAL(endpoint({}), "");
  CAF_CHECK_EQUAL(endpoint({base}), "http://localhost:4318/v1/traces");
  CAF_CHECK_EQUAL(endpoint({base, {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://localhost/own"}}),
                  "http://localhost/own");
  CAF_CHECK_EQUAL(endpoint({base, {"OTEL_SDK_DISABLED", "TRUE"}}), "");
  CAF_CHECK_EQUAL(endpoint({base, {"OTEL_TRACES_EXPORTER", "none"}}), "");
  CAF_CHECK_EQUAL(endpoint({base, {"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"}}),
                  "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf");
}

CAF_TEST(a wrong variable is named without its value) {
  for (const auto& [name, value] :
       {std::pair{"OTEL_EXPORTER_OTLP_HEADERS", "key=private%0D%0AHost: x"},
        {"OTEL_EXPORTER_OTLP_TRACES_HEADERS", "private"},
        {"OTEL_TRACES_SAMPLER", "private"},
        {"OTEL_BSP_MAX_QUEUE_SIZE", "-1"},
        {"OTEL_EXPORTER_OTLP_TIMEOUT", "10s"}}) {
    const string_map variables{{name, value}};
    const auto options = read_tracing_options("http://localhost/", variables_in(variables));
    CAF_REQUIRE(!options);
    CAF_CHECK(options.error().message.starts_with(std::string{name} + " must be"));
    CAF_CHECK_EQUAL(options.error().message.find("private"), std::string::npos);
  }
}

CAF_TEST(a sampler follows the parent or takes its share of the ids) {
  const auto sampler = [](const std::string& name) {
    const string_map variables{{"OTEL_TRACES_SAMPLER", name}, {"OTEL_TRACES_SAMPLER_ARG", "0.25"}};
    return read_tracing_options("http://localhost/", variables_in(variables))
        .value()
        .value()
        .sampler;
  };
  constexpr std::uint64_t quarter = std::uint64_t{1} << 54U;
  const trace_context unsampled{1, 1, 1, false};
  CAF_CHECK(sampler("traceidratio").samples(&unsampled, quarter - 1));
  CAF_CHECK(!sampler("traceidratio").samples(nullptr, quarter));
  CAF_CHECK(!sampler("parentbased_always_on").samples(&unsampled, 1));
  CAF_CHECK(sampler("always_on").samples(&unsampled, UINT64_MAX));
  CAF_CHECK(!sampler("always_off").samples(nullptr, 0));
}

CAF_TEST(only a trusted proxy can name the address of a client) {
  gateway_settings rules;
  rules.trusted_proxies = {"10.0.0.0/8"};
  const auto address = [&](const std::string& peer, const std::string& forwarded) {
    return client_address(peer, {{"x-forwarded-for", forwarded}}, rules);
  };
  CAF_CHECK_EQUAL(address("192.0.2.1", "192.0.2.2"), "192.0.2.1");
  CAF_CHECK_EQUAL(address("10.0.0.1", "192.0.2.9, 192.0.2.2, 10.0.0.2"), "192.0.2.2");
  CAF_CHECK_EQUAL(address("10.0.0.1", "[2001:db8::1]:4711"), "2001:db8::1");
  CAF_CHECK_EQUAL(address("10.0.0.1", "192.0.2.2, anything"), "10.0.0.1");
  CAF_CHECK_EQUAL(address("10.0.0.1", ""), "10.0.0.1");
}

CAF_TEST(refusals without a token have one quota for all addresses) {
  refusal_quota quota;
  std::size_t admitted = 0;
  for (int address = 0; address < 1'000; ++address)
    admitted += quota.admit({}, std::to_string(address)) ? 1 : 0;
  CAF_CHECK_EQUAL(admitted, refusal_quota::without_a_token);
  CAF_CHECK(quota.admit("ada", "1"));
  CAF_CHECK_EQUAL(quota.reset(), 1'000 - admitted);
  CAF_CHECK(quota.admit({}, "999"));
}

CAF_TEST(a server that keeps adding tools cannot add labels without end) {
  call_statistics statistics;
  for (std::size_t tool = 0; tool < call_statistics::most_tools + 5; ++tool)
    statistics.count("a", std::to_string(tool), "ok", {});
  statistics.count("a", "0", "ok", {});
  metrics_writer out;
  statistics.write(out);
  CHECK_CONTAINS(out.text(), "{server=\"a\",tool=\"\",outcome=\"ok\"} 5\n");
  CHECK_CONTAINS(out.text(), "{server=\"a\",tool=\"0\",outcome=\"ok\"} 2\n");
}

}  // namespace telemetry_rules
