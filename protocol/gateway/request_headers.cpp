#include "protocol/gateway/request_headers.hpp"

#include <algorithm>
#include <cmath>

#include "protocol/http/mirror.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::protocol {
namespace {

constexpr std::string_view version_header = "MCP-Protocol-Version";

rpc_error mismatch(std::string_view header) {
  return {rpc_code::header_mismatch,
          "the header " + std::string{header} + " is missing, malformed or unlike the body"};
}

bool has_header(const header_list& headers, std::string_view name) {
  return std::ranges::any_of(
      headers, [&](const auto& field) { return equals_ignoring_case(field.first, name); });
}

/// Decodes a header. No value if it is missing, or has characters that must be sent in base64.
std::optional<std::string> mirrored_value(const header_list& headers, std::string_view name) {
  const auto text = header_value(headers, name);
  const auto is_allowed = [](char c) { return (c >= ' ' && c < 0x7f) || c == '\t'; };
  if (!has_header(headers, name) || !std::ranges::all_of(text, is_allowed)) return {};
  return decode_header_value(text);
}

/// Whether both spell one number, as 42 and `42.0` do.
bool is_same_number(json_view value, const std::string& text) {
  constexpr double inexact_from = 0x1p53;
  const auto number = value.number();
  return number && std::abs(*number) < inexact_from && number == json_view{text}.number();
}

}  // namespace

bool is_modern_request(const header_list& headers, json_view meta) {
  const auto header = header_value(headers, version_header);
  if (!header.empty() && !is_legacy_revision(header)) return true;
  const auto version = meta[meta_key::protocol_version];
  return !version.empty() && !is_legacy_revision(version.string().value_or(""));
}

std::optional<rpc_error> check_modern_headers(const header_list& headers,
                                              const incoming_message& request) {
  const auto meta = request.params.meta;
  const auto version = meta[meta_key::protocol_version];
  if (version.is_string() && !version.is(header_value(headers, version_header)))
    return mismatch(version_header);
  client_declaration unused;
  if (auto refused = read_client_declaration(meta, unused)) return refused;
  const auto method = header_value(headers, "Mcp-Method");
  if (!request.rpc.method.is(method)) return mismatch("Mcp-Method");
  const auto name = mirrored_name(method, request.rpc.params);
  if (name && name != mirrored_value(headers, "Mcp-Name")) return mismatch("Mcp-Name");
  return {};
}

std::optional<rpc_error> check_argument_headers(const header_list& headers, json_view input_schema,
                                                json_view arguments) {
  const auto mirrored = mirrored_arguments(input_schema);
  if (!mirrored) return {};
  const auto expected = argument_headers(*mirrored, arguments);
  for (const auto& [path, header] : *mirrored) {
    if (!has_header(headers, header) && !has_header(expected, header)) continue;
    auto value = arguments;
    for (const auto& key : path) value = value[key];
    const auto given = mirrored_value(headers, header);
    if (!given || (given != mirrored_value(expected, header) && !is_same_number(value, *given)))
      return mismatch(header);
  }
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
