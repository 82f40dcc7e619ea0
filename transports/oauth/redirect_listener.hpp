#pragma once

#include <list>
#include <memory>
#include <string>

#include "transports/http/server/http_server.hpp"
#include "transports/oauth/login.hpp"

namespace troupe::oauth {

/// The HTTP server on loopback that receives the browser's redirect and delivers it to the login.
/// It runs on a reactor of its own. Its members are for the login's thread, and may block.
class redirect_listener final : private transports::http_server_handler {
 public:
  explicit redirect_listener(login_interrupt_handle& login) : login_(login) {}
  ~redirect_listener() { io_.stop(); }
  redirect_listener(const redirect_listener&) = delete;
  redirect_listener& operator=(const redirect_listener&) = delete;

  /// Listens for `redirect_uri`, or on a free port if that is empty, and gives the URI to use. For
  /// an HTTPS URI it does not listen at all, and the user has to paste the redirect.
  result<std::string> listen(const std::string& redirect_uri);

  /// Answers the browser whose redirect was delivered, if there is one.
  void tell_browser(bool logged_in);

 private:
  void serve(transports::inbound_request request,
             const std::shared_ptr<transports::response_writer>& response) override;

  login_interrupt_handle& login_;
  transports::reactor io_;
  std::list<transports::http_server> servers_;
  std::shared_ptr<transports::response_writer> browser_;
};

}  // namespace troupe::oauth
