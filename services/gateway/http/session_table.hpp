#pragma once

#include <unordered_map>

#include "services/gateway/http/transport.hpp"

namespace troupe::serving {

/// Owns the transports of a gateway's HTTP clients. Legacy sessions and parked modern requests have
/// a key by which the client's next request finds them, and `max_sessions` limits their number.
class http_session_table {
 public:
  using transport_ptr = std::shared_ptr<http_server_transport>;

  http_session_table(gateway_context& context, session_factory& factory)
      : context_(context), factory_(factory) {}

  transport_ptr open(const authenticator::holder& who, const std::string& server, bool modern,
                     json_text capabilities = {});
  /// Null also if the key belongs to another token, path or era.
  transport_ptr find(const std::string& key, const authenticator::holder& who,
                     const std::string& server, bool modern) const;

  /// Makes sure that `who` can have one more key, which may close an idle session.
  bool make_room(const authenticator::holder& who);
  void set_key(http_server_transport& client, std::string key);
  /// Keeps a modern request for its retry, or closes it if there is no room.
  void park(http_server_transport& client, std::string request_state);
  void forget_key(http_server_transport& client);
  /// For a transport that has sent its last message.
  void remove(http_server_transport& client) { clients_.erase(&client); }

  /// Also ends the streams of people whose tokens have all expired.
  void close_revoked();
  void close_all();
  bool has_open_calls() const;
  std::size_t keys() const { return by_key_.size(); }

 private:
  gateway_context& context_;
  session_factory& factory_;
  std::unordered_map<http_server_transport*, transport_ptr> clients_;
  std::unordered_map<std::string, http_server_transport*> by_key_;
};

}  // namespace troupe::serving
