#include "transports/oauth/redirect_listener.hpp"

#include <cerrno>
#include <future>
#include <system_error>

#include "protocol/oauth/authorization.hpp"
#include "transports/http/server/route_table.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::oauth {
namespace {

/// The server drops its oldest idle connection for a new one, so idle ones shut nobody out.
transports::http_server_options listener_options() {
  // A browser sends the cookies of everything that has ever run on localhost.
  constexpr std::size_t most_bytes = std::size_t{64} << 10;
  constexpr std::size_t most_connections = 16;
  const auto budgets = transports::client_budgets::dividing(2 * most_connections * most_bytes);
  return {.max_connections = most_connections,
          .header_bytes = most_bytes,
          .bounds = {most_bytes, {}, budgets.unsent},
          .uploads = budgets.arriving,
          .identifies_users = true};
}

}  // namespace

result<std::string> redirect_listener::listen(const std::string& redirect_uri) {
  auto uri = protocol::parse_url(redirect_uri.empty() ? "http://localhost/callback" : redirect_uri);
  if (!uri || (!uri->secure && !protocol::is_loopback(uri->host)))
    return error{errc::config, "oauth.redirectUri must be HTTPS, or HTTP on localhost"};
  if (uri->secure) return redirect_uri;
  if (redirect_uri.empty()) uri->port = 0;
  const auto listen_at = [&](std::string_view host) {
    return transports::listen_on(protocol::parse_address(host).value(), uri->port);
  };
  const bool by_name = uri->host.ends_with("localhost");
  auto first = listen_at(by_name ? "127.0.0.1" : uri->host);
  if (first) uri->port = transports::local_port(first.get());
  // The browser may try either address. A machine need not have the second.
  auto second = first && by_name ? listen_at("::1") : transports::unique_fd{};
  if (!first || (by_name && !second && errno == EADDRINUSE && !redirect_uri.empty()))
    return error{errc::config, "cannot wait for the browser on port " + std::to_string(uri->port) +
                                   ": " + std::generic_category().message(errno)};

  const auto start = std::make_shared<std::packaged_task<void()>>([&] {
    for (auto* socket : {&first, &second})
      if (*socket)
        servers_.emplace_back(io_, std::move(*socket), listener_options(),
                              static_cast<http_server_handler&>(*this));
  });
  io_.post([start] { (*start)(); });
  start->get_future().get();
  return redirect_uri.empty() ? uri->text() : redirect_uri;
}

void redirect_listener::serve(transports::inbound_request request,
                              const std::shared_ptr<transports::response_writer>& response) {
  response->headers = {{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}};
  if (request.method != "GET") return response->respond(transports::method_not_allowed("GET"));
  // Other users can read the link, with its `state`, in the browser's command line, and could bring
  // a code for an account of theirs. Root could do that anyway, and may be forwarding the port.
  if (!request.from_own_user && !request.from_root)
    return response->respond(transports::plain_response(
        403,
        "This browser runs as another user than the login. Paste this page's address where the "
        "login was started."));
  auto fields = redirect_fields(request.target);
  if (form_value(fields, "state") != login_.state || !login_.deliver(std::move(fields)))
    return response->respond(
        transports::plain_response(400, "This is not the login that is being waited for."));
  browser_ = response;
}

void redirect_listener::tell_browser(bool logged_in) {
  const auto written = std::make_shared<std::promise<void>>();
  io_.post([this, logged_in, written] {
    if (browser_)
      browser_->respond(transports::plain_response(
          logged_in ? 200 : 400,
          logged_in ? "You are logged in, and can close this page."
                    : "The login failed. The program that asked for it says why."));
    // The response is written by a task that has just been posted.
    io_.post([written] { written->set_value(); });
  });
  written->get_future().wait();
}

}  // namespace troupe::oauth
