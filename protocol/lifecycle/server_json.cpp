#include "protocol/lifecycle/server_json.hpp"

namespace troupe::protocol {
namespace {

/// The reverse of `to_string`. Gives `last` for a name that this version does not know.
template <class Enum>
Enum enumerator_named(json_view name, Enum last) {
  for (int value = 0; value < static_cast<int>(last); ++value)
    if (name.is(to_string(static_cast<Enum>(value)))) return static_cast<Enum>(value);
  return last;
}

}  // namespace

object_writer server_json(const server_info& server) {
  object_writer item;
  item.string("name", server.name)
      .string("transport", to_string(server.transport))
      .string("status", to_string(server.status))
      .integer("toolCount", static_cast<std::int64_t>(server.tool_count));
  if (!server.protocol_version.empty()) item.string("protocolVersion", server.protocol_version);
  if (!server.node.empty()) item.string("node", server.node);
  if (server.error) item.string("error", server.error->message);
  if (server.change_error) item.string("changeError", server.change_error->message);
  return item;
}

server_info server_in(json_view item) {
  server_info server{
      .name = item["name"].string().value_or(""),
      .transport = enumerator_named(item["transport"], transport_kind::in_process),
      .status = enumerator_named(item["status"], server_status::removed),
      .tool_count = static_cast<std::size_t>(item["toolCount"].integer().value_or(0)),
      .protocol_version = item["protocolVersion"].string().value_or(""),
      .node = item["node"].string().value_or("")};
  if (auto message = item["error"].string())
    server.error = {errc::unreachable, std::move(*message)};
  if (auto message = item["changeError"].string())
    server.change_error = {errc::unreachable, std::move(*message)};
  return server;
}

errc errc_named(std::string_view name) {
  return enumerator_named(json_view{json_string(name)}, errc::state_lost);
}

}  // namespace troupe::protocol
