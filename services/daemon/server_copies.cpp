#include "services/daemon/server_copies.hpp"

#include <algorithm>

#include "protocol/json/array.hpp"
#include "protocol/json/view.hpp"

namespace troupe::daemon {
namespace {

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

std::vector<running_copy> copies_in(const json_text& status) {
  std::vector<running_copy> copies;
  for (const auto& [key, item] : protocol::json_view{status}["servers"].elements()) {
    auto& copy = copies.emplace_back();
    copy.id = count_in(item["copy"]);
    copy.info = protocol::server_in(item);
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
