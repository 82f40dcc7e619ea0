#pragma once

#include <memory>
#include <string>

#include "protocol/http/url.hpp"
#include "services/web/web_service.hpp"
#include "transports/http/server/http_server.hpp"
#include "transports/io/listening_socket.hpp"

namespace troupe::web {

/// The workspace's HTTP server. It serves the front end's files, which are the same for everybody,
/// and the WebSocket, which carries all else. Lives on the reactor's thread.
class page_listener final : private transports::http_server_handler {
 public:
  /// Looking the address up may block.
  static result<std::unique_ptr<page_listener>> open(web_context& web, listen_options wanted);
  page_listener(web_context& web, listen_options wanted, transports::listening_socket bound,
                transports::server_certificate certificate);

  /// With the port that was chosen for a 0.
  const listen_options& options() const { return options_; }
  /// Where browsers find the page.
  const std::string& origin() const { return origin_; }
  bool is_loopback() const { return is_loopback_; }

 private:
  std::optional<transports::outbound_response> check_head(
      const transports::inbound_request& head) override;
  void serve(transports::inbound_request request,
             const std::shared_ptr<transports::response_writer>& response) override;
  void on_warning(const std::string& what) override;

  std::optional<transports::outbound_response> check_host_and_origin(
      const protocol::header_list& headers) const;
  transports::outbound_response file_for(const transports::inbound_request& request) const;

  web_context& web_;
  listen_options options_;
  std::string origin_;
  const bool is_loopback_;
  /// The names that a `Host` may have, besides those of loopback.
  std::vector<std::string> names_;
  transports::http_server server_;
};

}  // namespace troupe::web
