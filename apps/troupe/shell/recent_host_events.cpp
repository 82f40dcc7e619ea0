#include "apps/troupe/shell/recent_host_events.hpp"

#include <array>
#include <utility>

#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

protocol::object_writer event_about(const std::string& server, std::string_view type) {
  protocol::object_writer item;
  item.string("type", type).string("server", server);
  return item;
}

std::string event_line(const std::string& server, const std::string& what) {
  return protocol::escape_line(server + ": " + what);
}

recent_host_events::event event_of(const server_info& server) {
  std::string what{to_string(server.status)};
  auto item = event_about(server.name, "status");
  item.string("status", what);
  if (server.error) {
    item.string("error", server.error->message);
    what += " (" + server.error->message.substr(0, server.error->message.find('\n')) + ')';
  }
  return {event_line(server.name, what), item.str()};
}

recent_host_events::event event_of(const notification& notice) {
  const auto params = notice.params.text();
  auto item = event_about(notice.server, "notification");
  item.string("method", notice.method);
  auto what = notice.method;
  if (params.size() > recent_host_events::most_params_bytes) {
    item.integer("paramsBytes", static_cast<std::int64_t>(params.size()));
    what += " (" + protocol::describe_bytes(params.size()) + ", left out)";
  } else {
    item.raw("params", params);
    if (!params.empty() && params != "{}") what.append(" ").append(params);
  }
  return {event_line(notice.server, what), item.str()};
}

recent_host_events::event event_of(const list_change& change) {
  // In the order of `list_kind`.
  static constexpr std::array names{"tools", "resources", "resourceTemplates", "prompts"};
  const std::string list = names.at(static_cast<std::size_t>(change.list));
  return {event_line(change.server, list + " changed"),
          event_about(change.server, "list_changed").string("list", list).str()};
}

recent_host_events::event event_of(const resource_update& update) {
  return {event_line(update.server, update.uri + " updated"),
          event_about(update.server, "resource_updated").string("uri", update.uri).str()};
}

}  // namespace

recent_host_events::recent_host_events(host& source) {
  const auto record = [this](const auto& happened) { add(event_of(happened)); };
  subscriptions_.push_back(source.on_status(record));
  subscriptions_.push_back(source.on_notification(record));
  subscriptions_.push_back(source.on_list_changed(record));
  subscriptions_.push_back(source.on_resource_updated(record));
}

std::size_t recent_host_events::count() const {
  const std::lock_guard lock{mutex_};
  return unread_.events.size() + unread_.dropped;
}

recent_host_events::batch recent_host_events::take() {
  const std::lock_guard lock{mutex_};
  return std::exchange(unread_, {});
}

void recent_host_events::add(event next) {
  const std::lock_guard lock{mutex_};
  unread_.events.push_back(std::move(next));
  if (unread_.events.size() <= capacity) return;
  unread_.events.pop_front();
  ++unread_.dropped;
}

}  // namespace troupe::cli
