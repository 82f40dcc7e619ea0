#include "apps/troupe/session/copies.hpp"

#include <algorithm>

#include "apps/troupe/session/session.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

template <class Enum>
Enum named(protocol::json_view name, Enum last) {
  for (int value = 0; value < static_cast<int>(last); ++value)
    if (name.is(to_string(static_cast<Enum>(value)))) return static_cast<Enum>(value);
  return last;
}

std::vector<std::string> texts_in(protocol::json_view list) {
  std::vector<std::string> texts;
  for (const auto& item : list.elements())
    texts.push_back(item.value.string().value_or(std::string{item.value.text()}));
  return texts;
}

}  // namespace

bool daemon_copy::serves(const std::string& project) const {
  return std::ranges::count(projects, project) > 0;
}

std::vector<daemon_copy> copies_in(const json_text& status) {
  std::vector<daemon_copy> copies;
  for (const auto& [key, item] : protocol::json_view{status}["servers"].elements()) {
    server_info info{
        .name = item["name"].string().value_or(""),
        .transport = named(item["transport"], transport_kind::in_process),
        .status = named(item["status"], server_status::removed),
        .tool_count = static_cast<std::size_t>(item["toolCount"].integer().value_or(0)),
        .protocol_version = item["protocolVersion"].string().value_or("")};
    if (auto message = item["error"].string())
      info.error = {errc::unreachable, std::move(*message)};
    copies.push_back({std::string{item["copy"].text()}, std::move(info), texts_in(item["projects"]),
                      texts_in(item["clients"]), texts_in(item["differsIn"]),
                      std::string{item.text()}});
  }
  return copies;
}

result<std::vector<daemon_copy>> all_copies(session& current) {
  if (!current.daemon.is_joined()) return std::vector<daemon_copy>{};
  const auto answer = daemon_client::ask(
      current,
      request_for("status").add("client", current.daemon.id()).add("project", current.project_dir));
  const auto status = answer ? json_text::parse((*answer)["json"]) : answer.error();
  if (!status) return status.error();
  return copies_in(*status);
}

result<std::vector<daemon_copy>> copies_named(session& current, const std::string& name) {
  auto copies = all_copies(current);
  if (copies)
    std::erase_if(*copies, [&](const daemon_copy& copy) {
      return copy.info.name != name || !copy.serves(current.project_dir);
    });
  return copies;
}

std::string describe(const daemon_copy& copy) {
  auto text = "copy " + copy.id + ": " + std::string{to_string(copy.info.status)} + ", " +
              counted(copy.clients.size(), "client");
  if (copy.differences.empty()) return text;
  return text + "; differs in " + protocol::escape_line(join(copy.differences, " and "));
}

result<std::vector<server_info>> reconnect_copies(session& current,
                                                  const std::vector<daemon_copy>& copies) {
  std::optional<error> failure;
  for (const auto& copy : copies)
    if (const auto done =
            daemon_client::ask(current, request_for("reconnect").add("copy", copy.id), true);
        !done && !failure)
      failure = {done.error().code,
                 "server " + in_quotes(copy.info.name) + ": " + done.error().message};
  if (failure) return *failure;
  const auto now = all_copies(current);
  if (!now) return now.error();
  std::vector<server_info> servers;
  for (const auto& copy : *now)
    if (std::ranges::any_of(copies, [&](const daemon_copy& asked) {
          return asked.id == copy.id && asked.info.name == copy.info.name;
        }))
      servers.push_back(copy.info);
  return servers;
}

}  // namespace troupe::cli
