// The field numbers are those of `trace.proto`, `resource.proto` and `common.proto` in
// opentelemetry-proto.

#include "protocol/gateway/otlp.hpp"

#include <protozero/pbf_writer.hpp>

#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

using protozero::pbf_writer;

namespace span_field {
constexpr protozero::pbf_tag_type trace_id = 1, span_id = 2, trace_state = 3, parent_span_id = 4,
                                  name = 5, kind = 6, start_time = 7, end_time = 8, attributes = 9,
                                  status = 15;
}  // namespace span_field

/// One string that is not UTF-8 would make a collector refuse the whole batch.
std::string otlp_text(std::string_view text, std::size_t longest = 256) {
  std::string cut{text.substr(0, longest)};
  repair_utf8(cut);
  return cut;
}

std::string big_endian(std::uint64_t id) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(id >> shift);
  return bytes;
}

void add_attribute(pbf_writer& parent, protozero::pbf_tag_type field, std::string_view key,
                   std::string_view value) {
  constexpr protozero::pbf_tag_type key_field = 1, value_field = 2, string_value = 1;
  if (value.empty()) return;
  pbf_writer pair{parent, field};
  pair.add_string(key_field, otlp_text(key));
  pbf_writer{pair, value_field}.add_string(string_value, otlp_text(value));
}

std::uint64_t unix_nanoseconds(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time.time_since_epoch()).count();
}

}  // namespace

std::string encode_span(const call_span& span, const call_record& call, bool is_listed_name,
                        std::chrono::system_clock::time_point end) {
  constexpr int server_kind = 2, error_status = 2;
  constexpr protozero::pbf_tag_type status_code = 3;
  const auto& context = span.context;
  std::string encoded;
  pbf_writer out{encoded};
  out.add_bytes(span_field::trace_id,
                big_endian(context.trace_high) + big_endian(context.trace_low));
  out.add_bytes(span_field::span_id, big_endian(context.span));
  if (!context.state.empty())
    out.add_string(span_field::trace_state, otlp_text(context.state, context.state.size()));
  if (span.parent != 0) out.add_bytes(span_field::parent_span_id, big_endian(span.parent));
  out.add_string(span_field::name,
                 otlp_text(is_listed_name ? call.method + ' ' + call.name : call.method));
  out.add_enum(span_field::kind, server_kind);
  out.add_fixed64(span_field::start_time, unix_nanoseconds(end - call.duration));
  out.add_fixed64(span_field::end_time, unix_nanoseconds(end));

  const auto attribute = [&](std::string_view key, std::string_view value) {
    add_attribute(out, span_field::attributes, key, value);
  };
  const bool is_tool_call = call.method == "tools/call";
  attribute("mcp.method.name", call.method);
  if (is_tool_call) attribute("gen_ai.operation.name", "execute_tool");
  attribute(is_tool_call ? "gen_ai.tool.name" : "gen_ai.prompt.name", call.name);
  attribute("gen_ai.tool.call.id", call.call_id);
  attribute("client.address", call.address);
  attribute("enduser.id", call.client);
  attribute("troupe.server", call.server);
  if (call.outcome != "ok" && call.outcome != "input_required") {
    attribute("error.type", call.outcome);
    pbf_writer{out, span_field::status}.add_enum(status_code, error_status);
  }
  return encoded;
}

std::string encode_export(const string_map& resource, std::span<const std::string> spans) {
  constexpr protozero::pbf_tag_type resource_spans = 1, resource_field = 1, resource_attributes = 1,
                                    scope_spans = 2, scope_field = 1, scope_name = 1,
                                    spans_field = 2;
  std::string encoded;
  {
    // A nested writer finishes its message when it ends.
    pbf_writer request{encoded};
    pbf_writer of_resource{request, resource_spans};
    {
      pbf_writer described{of_resource, resource_field};
      for (const auto& [key, value] : resource)
        add_attribute(described, resource_attributes, key, value);
    }
    pbf_writer of_scope{of_resource, scope_spans};
    pbf_writer{of_scope, scope_field}.add_string(scope_name, "troupe");
    for (const auto& span : spans) of_scope.add_message(spans_field, span);
  }
  return encoded;
}

}  // namespace troupe::protocol
