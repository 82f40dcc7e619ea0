#include "services/gateway/http/session_table.hpp"

#include <algorithm>

namespace troupe::serving {

http_session_table::transport_ptr http_session_table::open(const authenticator::holder& who,
                                                           const std::string& server, bool modern,
                                                           json_text capabilities) {
  auto made = std::make_shared<http_server_transport>(context_, *this, who, server, modern);
  clients_.emplace(made.get(), made);
  made->start(factory_, std::move(capabilities));
  return made;
}

http_session_table::transport_ptr http_session_table::find(const std::string& key,
                                                           const authenticator::holder& who,
                                                           const std::string& server,
                                                           bool modern) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  auto& client = *found->second;
  const bool fits = client.holder == who && client.server == server && client.modern == modern;
  return fits ? client.shared_from_this() : nullptr;
}

/// The token that holds the most keys loses its longest idle session. So no token can lock another
/// out, or end the few sessions of another.
bool http_session_table::make_room(const authenticator::holder& who) {
  if (by_key_.size() < context_.settings.max_sessions) return true;
  std::map<token_holder*, std::size_t> held;
  for (const auto& [key, client] : by_key_) ++held[client->holder.get()];
  const auto own = held[who.get()];
  const auto rank = [&](const http_server_transport& client) {
    return std::pair{SIZE_MAX - held[client.holder.get()], client.idle_since()};
  };
  http_server_transport* oldest = nullptr;
  for (const auto& [key, client] : by_key_) {
    const bool may_go = client->idle_since() != protocol::never &&
                        (client->holder == who || held[client->holder.get()] > own + 1);
    if (may_go && (oldest == nullptr || rank(*client) < rank(*oldest))) oldest = client;
  }
  if (oldest != nullptr) oldest->close();
  return oldest != nullptr;
}

void http_session_table::set_key(http_server_transport& client, std::string key) {
  client.key = std::move(key);
  by_key_.emplace(client.key, &client);
}

void http_session_table::park(http_server_transport& client, std::string request_state) {
  make_room(client.holder) ? set_key(client, std::move(request_state)) : client.close();
}

void http_session_table::forget_key(http_server_transport& client) {
  if (!client.key.empty() && by_key_.erase(std::exchange(client.key, {})) > 0)
    context_.on_client_freed();
}

void http_session_table::close_revoked() {
  for (const auto& [address, client] : std::unordered_map{clients_})
    if (client->holder->revoked)
      client->close();
    else if (client->holder->has_lapsed())
      client->end_streams();
}

void http_session_table::close_all() {
  for (const auto& [address, client] : std::unordered_map{clients_}) client->close();
}

bool http_session_table::has_open_calls() const {
  return std::ranges::any_of(clients_,
                             [](const auto& known) { return known.second->session().busy(); });
}

}  // namespace troupe::serving
