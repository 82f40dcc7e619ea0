#include "protocol/wire/rpc.hpp"

#include <algorithm>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

std::string write_message(std::string_view id, std::string_view method, std::string_view key,
                          std::string_view body) {
  constexpr std::size_t envelope_bytes = 64;
  std::string out;
  out.reserve(envelope_bytes + id.size() + method.size() + body.size());
  out += R"({"jsonrpc":"2.0")";
  if (!id.empty()) out.append(R"(,"id":)").append(id);
  if (!method.empty()) append_json_string(out.append(R"(,"method":)"), method);
  if (!body.empty()) out.append(",\"").append(key).append("\":").append(body);
  out += '}';
  return out;
}

}  // namespace

rpc_message::rpc_message(json_view message) {
  for (const auto& [key, value] : message.members()) {
    if (key.is("jsonrpc"))
      version = value;
    else if (key.is("id"))
      id = value;
    else if (key.is("result"))
      result = value;
    else if (key.is("method"))
      method = value;
    else if (key.is("params"))
      params = value;
    else if (key.is("error") && !value.is_null())
      error = value;
  }
}

request_id own_id(json_view id) {
  if (id.is_string()) id = json_view{id.text().substr(1, id.text().size() - 2)};
  if (id.text().ends_with(".0")) id = json_view{id.text().substr(0, id.text().size() - 2)};
  return std::max<request_id>(id.integer().value_or(0), 0);
}

std::string write_request(request_id id, std::string_view method, std::string_view params) {
  return write_message(std::to_string(id), method, "params", params);
}

std::string write_notification(std::string_view method, std::string_view params) {
  return write_message({}, method, "params", params);
}

std::string write_result(std::string_view id, std::string_view result) {
  return write_message(id, {}, "result", result);
}

/// An id that is not known is left out: MCP, unlike JSON-RPC, has no null for it.
std::string write_error(std::string_view id, int code, std::string_view message,
                        std::string_view data) {
  return write_message(
      id, {}, "error",
      object_writer{}.integer("code", code).string("message", message).raw("data", data).str());
}

}  // namespace troupe::protocol
