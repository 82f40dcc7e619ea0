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
  const auto changed = session_.take_subscription_changes();
  if (changed.empty()) return;
  std::set<std::string> added;
  subscription_changes changes;
  for (const auto& [uri, is_wanted] : changed) {
    if (is_wanted && subscribed_.try_emplace(uri).second) added.insert(uri);
    if (is_wanted || !subscribed_.contains(uri)) continue;
    redirect(uri, {}, changes);
    subscribed_.erase(uri);
  }
  // The new ones go first, since one of them may mean the same resource as one that has gone.
  if (!added.empty()) route_subscriptions(added);
  manager_.follow(changes);
}

void client_session::route_subscriptions(const std::set<std::string>& uris) {
  const auto route = [this, uris] {
    const auto offer = view();
    const auto& resources = manager_.directory().resources(offer);
    subscription_changes changes;
    for (const auto& uri : uris) {
      if (!subscribed_.contains(uri)) continue;
      const auto owners = resources.owners(offer, uri);
      redirect(uri, owners.size() == 1 ? std::optional{owners.front()} : std::nullopt, changes);
    }
    manager_.follow(changes);
  };
  // The first attempt is made at once, so that the subscription is in place for the next call.
  route();
  if (client_.server.empty()) manager_.directory().when_listed({}, later(route));
}

void client_session::redirect(const std::string& uri, std::optional<protocol::server_item> resource,
                              subscription_changes& changes) {
  auto& meant = subscribed_.at(uri);
  if (meant == resource) return;
  if (meant) {
    auto& uris = followed_.at(*meant);
    uris.erase(uri);
    if (uris.empty()) {
      followed_.erase(*meant);
      changes.removed.push_back(*meant);
    }
  }
  meant = std::move(resource);
  if (!meant) return;
  auto& uris = followed_[*meant];
  if (uris.empty()) changes.added.push_back(*meant);
  uris.insert(uri);
}

}  // namespace troupe::serving
