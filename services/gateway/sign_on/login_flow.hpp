#pragma once

#include <stop_token>

#include "protocol/gateway/sign_on.hpp"
#include "services/gateway/runtime/login_backend.hpp"
#include "transports/http/server/http_messages.hpp"
#include "transports/oauth/credential_store.hpp"
#include "transports/oauth/oauth_login_client.hpp"

namespace troupe::serving {

/// A link with which one person logs in to one server.
struct login_offer {
  std::string link;
  /// Where that login will be, and which login is there now.
  oauth::credential_key key;
  std::string earlier_login;
};

/// One step of a person's login to a remote server. Every member blocks.
///
///   /login?link=...         sends the browser to the identity provider
///   /login/callback         checks that it is the link's person, and sends it on to the server's
///   issuer /login/callback/SERVER  stores the token
///
/// The link and the cookie between the steps are sealed with a key from the store, so any replica
/// can take the next step. Only the browser that has the cookie can, so a forwarded address is of
/// no use. Each server has its own redirect URI, so that no issuer can get another's code.
class login_flow {
 public:
  /// The references must outlive this object.
  login_flow(const login_backend& backend, const protocol::protected_resource& resource,
             std::stop_token stop)
      : backend_(backend), resource_(resource), stop_(std::move(stop)) {}

  /// Gives nothing if people do not log in to that server as themselves.
  result<std::optional<login_offer>> offer(std::uint64_t person, const std::string& server);

  /// `path` is what follows `/login/`.
  result<transports::outbound_response> serve(const std::string& path,
                                              const transports::inbound_request& request);

 private:
  /// What a link or a cookie says.
  struct ticket {
    std::uint64_t person = 0;
    std::string server;
    oauth::web_login flow;
  };

  result<transports::outbound_response> begin(const protocol::launch& at, ticket next,
                                              const std::string& path);
  result<transports::outbound_response> after_sign_in(const ticket& held,
                                                      const oauth::form& fields);
  result<transports::outbound_response> after_login(const ticket& held, const oauth::form& fields);
  result<protocol::launch> server_of(const ticket& held) const;
  oauth::oauth_login_client client_for(const protocol::launch& at) const;

  result<std::string> sealing_key() const;
  result<std::string> sealed(const ticket& held, const std::string& path,
                             milliseconds lifetime) const;
  result<ticket> opened(const std::string& text, const std::string& path) const;
  std::string cookie_name(const std::string& state) const;
  std::string cookie(const std::string& state, const std::string& value,
                     std::chrono::seconds lifetime) const;

  const login_backend& backend_;
  const protocol::protected_resource& resource_;
  const std::stop_token stop_;
};

}  // namespace troupe::serving
