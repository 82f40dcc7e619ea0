#include "services/daemon/server_copies.hpp"

#include <algorithm>

#include "protocol/json/array.hpp"
#include "protocol/json/view.hpp"

namespace troupe::daemon {
namespace {

/// The reverse of `to_string`. Gives `last` for a name that this version does not know.
template <class Enum>
Enum enumerator_named(protocol::json_view name, Enum last) {
  for (int value = 0; value < static_cast<int>(last); ++value)
    if (name.is(to_string(static_cast<Enum>(value)))) return static_cast<Enum>(value);
  return last;
}

std::vector<std::string> strings_in(protocol::json_view list) {
  std::vector<std::string> texts;
  for (const auto& item : list.elements()) texts.push_back(item.value.string().value_or(""));
  return texts;
}

std::uint64_t count_in(protocol::json_view number) {
  return static_cast<std::uint64_t>(number.integer().value_or(0));
}

}  // namespace

void running_copy::add_activity(const activity_log& log) {
  const auto state = log.state_of(id);
  process = state.process;
  if (state.connected_at)
    uptime = std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() -
                                                      *state.connected_at);
  calls = state.calls;
  running_calls = state.running_calls;
  restarts = std::max<std::uint64_t>(state.connections, 1) - 1;
}

bool running_copy::serves(const std::string& project) const {
  return std::ranges::count(projects, project) > 0;
}

protocol::object_writer server_json(const server_info& server) {
  protocol::object_writer item;
  item.string("name", server.name)
      .string("transport", to_string(server.transport))
      .string("status", to_string(server.status))
      .integer("toolCount", static_cast<std::int64_t>(server.tool_count));
  if (!server.protocol_version.empty()) item.string("protocolVersion", server.protocol_version);
  if (!server.node.empty()) item.string("node", server.node);
  if (server.error) item.string("error", server.error->message);
  return item;
}

protocol::object_writer copy_json(const running_copy& copy) {
  auto item = server_json(copy.info);
  item.integer("copy", static_cast<std::int64_t>(copy.id))
      .raw("projects", protocol::array_of(copy.projects))
      .raw("clients", protocol::array_of(copy.clients, [](auto id) { return std::to_string(id); }));
  if (!copy.differences.empty()) item.raw("differsIn", protocol::array_of(copy.differences));
  if (!copy.owner.empty()) item.string("owner", copy.owner);
  if (copy.process != 0) item.integer("pid", copy.process);
  if (copy.uptime) item.integer("uptimeMs", copy.uptime->count());
  item.integer("callCount", static_cast<std::int64_t>(copy.calls))
      .integer("runningCallCount", static_cast<std::int64_t>(copy.running_calls))
      .count("restartCount", copy.restarts);
  return item;
}

errc errc_named(std::string_view name) {
  return enumerator_named(protocol::json_view{protocol::json_string(name)}, errc::state_lost);
}

std::vector<running_copy> copies_in(const json_text& status) {
  std::vector<running_copy> copies;
  for (const auto& [key, item] : protocol::json_view{status}["servers"].elements()) {
    auto& copy = copies.emplace_back();
    copy.id = count_in(item["copy"]);
    copy.info = {.name = item["name"].string().value_or(""),
                 .transport = enumerator_named(item["transport"], transport_kind::in_process),
                 .status = enumerator_named(item["status"], server_status::removed),
                 .tool_count = count_in(item["toolCount"]),
                 .protocol_version = item["protocolVersion"].string().value_or("")};
    if (auto message = item["error"].string())
      copy.info.error = {errc::unreachable, std::move(*message)};
    copy.projects = strings_in(item["projects"]);
    for (const auto& id : item["clients"].elements()) copy.clients.push_back(count_in(id.value));
    copy.differences = strings_in(item["differsIn"]);
    copy.owner = item["owner"].string().value_or("");
    copy.process = static_cast<int>(count_in(item["pid"]));
    if (const auto uptime = item["uptimeMs"].integer()) copy.uptime = milliseconds{*uptime};
    copy.calls = count_in(item["callCount"]);
    copy.running_calls = count_in(item["runningCallCount"]);
    copy.restarts = count_in(item["restartCount"]);
  }
  return copies;
}

}  // namespace troupe::daemon
