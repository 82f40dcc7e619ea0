// What servers say outside a call: changed lists, updated resources and restarts.

#include "protocol/gateway/resource_map.hpp"
#include "services/gateway/sessions/client_session.hpp"

namespace troupe::serving {

/// A congested client hears of each change at most once a second, so that a flood of notifications
/// cannot fill its queue.
void client_session::on_server_changes(const server_changes& changes) {
  constexpr std::chrono::seconds pause{1};
  if (!congested()) return notify(changes);
  const auto now = std::chrono::steady_clock::now();
  if (now >= quiet_until_) {
    quiet_until_ = now + pause;
    return notify(changes);
  }
  if (!gathered_) {
    gathered_.emplace();
    changes_timer_.set(quiet_until_, [this] { notify(*std::exchange(gathered_, {})); });
  }
  gathered_->restarted.insert(changes.restarted.begin(), changes.restarted.end());
  for (const auto& [list, servers] : changes.changed)
    gathered_->changed[list].insert(servers.begin(), servers.end());
  for (const auto& resource : changes.updated)
    if (followed_.contains(resource)) gathered_->updated.insert(resource);
}

void client_session::notify(const server_changes& changes) {
  if (closed_) return;
  step([&] {
    const auto offer = view();
    for (const auto& [list, servers] : changes.changed) {
      // `reaches` would not do here: it is false for a server that has just lost its tools.
      if (!client_.server.empty() && !servers.contains(client_.server)) continue;
      session_.list_changed(list);
      if (list != protocol::served_list::resources) continue;
      std::set<std::string> uris;
      for (const auto& [uri, resource] : subscribed_) uris.insert(uri);
      if (!uris.empty()) route_subscriptions(uris);
    }
    for (const auto& resource : changes.updated)
      if (const auto found = followed_.find(resource); found != followed_.end())
        for (const auto& uri : found->second) session_.resource_updated(uri);
    for (const auto& server : changes.restarted)
      if (offer.reaches(server))
        session_.log_outside_call(
            static_cast<std::size_t>(severity::warning),
            protocol::json_string("server \"" + server + "\" was restarted and has lost its state"),
            R"("troupe")");
  });
}

void client_session::update_subscriptions() {
  const auto wanted = session_.take_subscribed_uris();
  if (!wanted) return;
  const auto& uris = *wanted;
  std::erase_if(subscribed_, [&](const auto& known) { return !uris.contains(known.first); });
  std::set<std::string> added;
  for (const auto& uri : uris)
    if (subscribed_.try_emplace(uri).second) added.insert(uri);
  added.empty() ? follow_subscribed() : route_subscriptions(added);
}

void client_session::route_subscriptions(const std::set<std::string>& uris) {
  const auto route = [this, uris] {
    const auto offer = view();
    const protocol::resource_map resources{offer, manager_.directory().lists()};
    for (const auto& uri : uris) {
      const auto found = subscribed_.find(uri);
      if (found == subscribed_.end()) continue;
      const auto owners = resources.owners(uri);
      found->second = owners.size() == 1 ? std::optional{owners.front()} : std::nullopt;
    }
    follow_subscribed();
  };
  // The first attempt is made at once, so that the subscription is in place for the next call.
  route();
  if (client_.server.empty()) manager_.directory().when_listed({}, later(route));
}

void client_session::follow_subscribed() {
  decltype(followed_) wanted;
  for (const auto& [uri, resource] : subscribed_)
    if (resource) wanted[*resource].insert(uri);
  std::set<protocol::server_item> added;
  std::set<protocol::server_item> removed;
  for (const auto& [resource, uris] : wanted)
    if (!followed_.contains(resource)) added.insert(resource);
  for (const auto& [resource, uris] : followed_)
    if (!wanted.contains(resource)) removed.insert(resource);
  followed_ = std::move(wanted);
  manager_.follow(added, removed);
}

}  // namespace troupe::serving
