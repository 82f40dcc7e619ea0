#include "protocol/gateway/request_headers.hpp"

#include "protocol/http/mirror.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view version_header = "MCP-Protocol-Version";

refusal mismatch(std::string_view header) {
  return {rpc_code::header_mismatch,
          "the header " + std::string{header} + " is missing, malformed or unlike the body"};
}

}  // namespace

bool is_modern_request(const header_list& headers, json_view params) {
  const auto header = header_value(headers, version_header);
  if (!header.empty() && !is_legacy_revision(header)) return true;
  const auto version = params["_meta"][meta_key::protocol_version];
  return !version.empty() && !is_legacy_revision(version.string().value_or(""));
}

std::optional<refusal> check_modern_headers(const header_list& headers,
                                            const rpc_message& request) {
  const auto meta = request.params["_meta"];
  const auto version = meta[meta_key::protocol_version];
  if (version.is_string() && !version.is(header_value(headers, version_header)))
    return mismatch(version_header);
  client_terms unused;
  if (auto refused = read_modern_terms(meta, unused)) return refused;
  const auto method = header_value(headers, "Mcp-Method");
  if (!request.method.is(method)) return mismatch("Mcp-Method");
  const auto name = mirrored_name(method, request.params);
  if (name && name != decode_header_value(header_value(headers, "Mcp-Name")))
    return mismatch("Mcp-Name");
  return {};
}

std::optional<refusal> check_argument_headers(const header_list& headers, json_view input_schema,
                                              json_view arguments) {
  const auto mirrored = mirrored_arguments(input_schema);
  if (!mirrored) return {};
  const auto expected = argument_headers(*mirrored, arguments);
  for (const auto& argument : *mirrored)
    if (decode_header_value(header_value(headers, argument.header)) !=
        decode_header_value(header_value(expected, argument.header)))
      return mismatch(argument.header);
  return {};
}

int modern_status(int error_code) {
  if (error_code == rpc_code::method_not_found) return 404;
  const bool clients_fault =
      error_code == rpc_code::header_mismatch || error_code == rpc_code::missing_capability ||
      error_code == rpc_code::unsupported_version || error_code == rpc_code::invalid_request;
  return clients_fault ? 400 : 200;
}

}  // namespace troupe::protocol
