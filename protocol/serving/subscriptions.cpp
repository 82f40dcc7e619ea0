#include "protocol/serving/subscriptions.hpp"

#include <algorithm>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

/// A list's key in a listen's filter, and the method that announces its changes.
struct list_notification {
  served_list list;
  std::string_view filter, notification;
};

constexpr std::array<list_notification, 3> lists{{
    {served_list::tools, "toolsListChanged", "notifications/tools/list_changed"},
    {served_list::prompts, "promptsListChanged", "notifications/prompts/list_changed"},
    {served_list::resources, "resourcesListChanged", "notifications/resources/list_changed"},
}};

rpc_error past_limit(std::size_t limit, std::string_view of) {
  return {rpc_code::invalid_params,
          "past the limit of " + std::to_string(limit) + ' ' + std::string{of}};
}

}  // namespace

std::optional<rpc_error> client_subscriptions::subscription_filter::add(json_view uri) {
  auto text = uri.string();
  if (!text) return rpc_error{rpc_code::invalid_params, "a resource's URI must be a string"};
  if (text->size() > max_uri_bytes) return past_limit(max_uri_bytes, "bytes a URI");
  if (uris.size() >= max_uris && !uris.contains(*text))
    return past_limit(max_uris, "subscribed resources");
  if (uris.contains(*text)) return {};
  if (uri_bytes + text->size() > max_total_uri_bytes)
    return past_limit(max_total_uri_bytes, "bytes of subscribed URIs");
  uri_bytes += text->size();
  uris.insert(std::move(*text));
  return {};
}

void client_subscriptions::begin_session() {
  for (const auto& names : lists) session_.lists.insert(names.list);
}

std::optional<rpc_error> client_subscriptions::subscribe(json_view uri) {
  auto refused = session_.add(uri);
  if (!refused) changed_.insert(uri.string().value());
  return refused;
}

void client_subscriptions::unsubscribe(json_view uri) {
  const auto text = uri.string().value_or("");
  session_.uri_bytes -= session_.uris.erase(text) * text.size();
  changed_.insert(text);
}

bool client_subscriptions::cancel(const std::string& key) {
  const auto ended = listens_.extract(key);
  if (ended) changed_.merge(ended.mapped().uris);
  return !ended.empty();
}

std::map<std::string, bool> client_subscriptions::take_changes() {
  std::map<std::string, bool> changes;
  for (const auto& uri : changed_) {
    const auto has_it = [&](const auto& listen) { return listen.second.uris.contains(uri); };
    changes.emplace_hint(changes.end(), uri,
                         session_.uris.contains(uri) || std::ranges::any_of(listens_, has_it));
  }
  changed_.clear();
  return changes;
}

std::optional<rpc_error> client_subscriptions::listen(json_view id, json_view filter,
                                                      std::vector<outgoing_message>& out) {
  if (!filter.is_object())
    return rpc_error{rpc_code::invalid_params, "\"notifications\" must be an object"};
  if (listens_.size() >= max_listens) return past_limit(max_listens, "open subscriptions");
  subscription_filter wanted{std::string{id.text()}};
  object_writer accepted;
  for (const auto& names : lists) {
    if (!filter[names.filter].is_true()) continue;
    wanted.lists.insert(names.list);
    accepted.raw(names.filter, "true");
  }
  const auto uris = filter["resourceSubscriptions"];
  for (const auto& uri : uris.elements())
    if (auto refused = wanted.add(uri.value)) return refused;
  if (uris.is_array()) accepted.raw("resourceSubscriptions", uris.text());
  out.push_back({write_notification("notifications/subscriptions/acknowledged",
                                    object_writer{}
                                        .raw("notifications", accepted.str())
                                        .raw("_meta", subscription_tag(wanted.id))
                                        .str()),
                 id_key(id)});
  changed_.insert(wanted.uris.begin(), wanted.uris.end());
  listens_.emplace(id_key(id), std::move(wanted));
  return {};
}

std::vector<std::string> client_subscriptions::close() {
  std::vector<std::string> ids;
  ids.reserve(listens_.size());
  for (auto& [key, listen] : listens_) ids.push_back(std::move(listen.id));
  *this = {};
  return ids;
}

void client_subscriptions::list_changed(served_list list,
                                        std::vector<outgoing_message>& out) const {
  const auto method = lists.at(static_cast<std::size_t>(list)).notification;
  if (session_.lists.contains(list)) out.push_back({write_notification(method, {})});
  for (const auto& [key, listen] : listens_)
    if (listen.lists.contains(list))
      out.push_back({write_notification(
                         method, object_writer{}.raw("_meta", subscription_tag(listen.id)).str()),
                     key});
}

void client_subscriptions::resource_updated(const std::string& uri,
                                            std::vector<outgoing_message>& out) const {
  const auto tell = [&](const subscription_filter& to, const std::string& key) {
    if (!to.uris.contains(uri)) return;
    out.push_back(
        {write_notification(
             "notifications/resources/updated",
             object_writer{}.string("uri", uri).raw("_meta", subscription_tag(to.id)).str()),
         key});
  };
  tell(session_, {});
  for (const auto& [key, listen] : listens_) tell(listen, key);
}

std::string subscription_tag(std::string_view id) {
  return id.empty() ? "" : object_writer{}.raw(meta_key::subscription_id, id).str();
}

}  // namespace troupe::protocol
