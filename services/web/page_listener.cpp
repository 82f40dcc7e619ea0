#include "services/web/page_listener.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "protocol/gateway/access.hpp"
#include "protocol/text/ascii.hpp"
#include "services/web/page_connection.hpp"
#include "services/web/web_context.hpp"
#include "transports/http/server/route_table.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

using transports::plain_response;

/// The page runs only its own scripts and loads nothing from elsewhere. Trusted Types with no
/// policy keep every string from becoming markup. The nonce is for the editor's and the terminal's
/// styles.
std::string content_security_policy(const std::string& nonce) {
  return "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + nonce +
         "'; img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
         "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
}

std::string name_of_this_machine() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return protocol::lower_case(name.data());
}

transports::http_server_options listener_rules(const web_context& web, bool identifies_users,
                                               transports::server_certificate certificate) {
  const gateway_settings usual;
  const limits bounds;
  return {.max_connections = usual.max_connections,
          .header_bytes = bounds.header_bytes,
          .body_bytes = 1,
          .bounds = {bounds.queued_bytes, usual.request_timeout, web.setup.budgets.unsent},
          .uploads = web.setup.budgets.arriving,
          .certificate = std::move(certificate),
          .identifies_users = identifies_users};
}

}  // namespace

result<std::unique_ptr<page_listener>> page_listener::open(web_context& web,
                                                           listen_options wanted) {
  if (!wanted.public_url.empty()) {
    const auto url = protocol::parse_url(wanted.public_url);
    if (!url || url->target != "/" || (!url->secure && !protocol::is_loopback(url->host)))
      return error{errc::usage, "--public-url takes https://HOST or https://HOST:PORT"};
    wanted.public_url = url->origin();
  }
  transports::server_certificate certificate;
  if (!wanted.certificate_file.empty()) {
    auto loaded = transports::load_certificate(wanted.certificate_file, wanted.key_file);
    if (!loaded) return loaded.error();
    certificate = std::move(*loaded);
  }
  auto bound = transports::bind_address(wanted.address,
                                        certificate || wanted.is_plain_http ? "" : "without TLS");
  if (!bound && bound.error().code == errc::denied)
    return error{errc::usage, bound.error().message +
                                  "; give --cert-file and --key-file, or --plain-http and "
                                  "--public-url behind a proxy that ends TLS"};
  if (!bound) return bound.error();
  return std::make_unique<page_listener>(web, std::move(wanted), std::move(*bound),
                                         std::move(certificate));
}

page_listener::page_listener(web_context& web, listen_options wanted,
                             transports::listening_socket bound,
                             transports::server_certificate certificate)
    : web_(web),
      options_(std::move(wanted)),
      is_loopback_(bound.loopback),
      names_{bound.host},
      server_(web.io, std::move(bound.socket),
              listener_rules(web, bound.loopback && options_.public_url.empty(),
                             std::move(certificate)),
              *this) {
  options_.address.replace(options_.address.rfind(':') + 1, std::string::npos,
                           std::to_string(bound.port));
  if (!is_loopback_) names_.push_back(name_of_this_machine());
  const bool is_wildcard = bound.host == "0.0.0.0" || bound.host == "::";
  protocol::url own{!options_.certificate_file.empty(), is_wildcard ? names_.back() : bound.host,
                    bound.port};
  if (!options_.public_url.empty()) own = protocol::parse_url(options_.public_url).value();
  names_.push_back(own.host);
  origin_ = own.origin();
}

std::optional<transports::outbound_response> page_listener::check_host_and_origin(
    const protocol::header_list& headers) const {
  const auto host = protocol::header_value(headers, "Host");
  if (!protocol::is_own_host(host, {is_loopback_, names_}, {}) &&
      std::ranges::count(web_.tunnel_origins(), "https://" + host) == 0)
    return plain_response(403, "this Host is not the workspace's; see `troupe web --public-url`");
  const auto origin = protocol::header_value(headers, "Origin");
  if (origin.empty() || origin == origin_) return {};
  // Behind an SSH tunnel the port is another, so it is compared with the request's own.
  const auto page = protocol::parse_url(origin);
  if (page && (page->secure || protocol::is_loopback(page->host)) &&
      protocol::equals_ignoring_case(page->authority(), host))
    return {};
  return plain_response(403, "a page of this Origin may not use the workspace");
}

std::optional<transports::outbound_response> page_listener::check_head(
    const transports::inbound_request& /*head*/) {
  return plain_response(413, "the workspace takes no request with a body");
}

void page_listener::serve(transports::inbound_request request,
                          const std::shared_ptr<transports::response_writer>& response) {
  response->headers = {{"X-Content-Type-Options", "nosniff"},
                       {"Referrer-Policy", "no-referrer"},
                       {"Cross-Origin-Opener-Policy", "same-origin"},
                       {"Cross-Origin-Resource-Policy", "same-origin"}};
  if (auto refusal = check_host_and_origin(request.headers))
    return response->respond(std::move(*refusal));
  if (!transports::accepts_method("GET, HEAD", request.method))
    return response->respond(transports::method_not_allowed("GET, HEAD"));
  if (request.target != "/socket") return response->respond(file_for(request));
  auto origin = protocol::header_value(request.headers, "Origin");
  if (origin.empty()) return response->respond(plain_response(403, "the socket needs an Origin"));
  if (auto socket = transports::websocket::accept(web_.io, request, *response))
    page_connection::start(web_, std::move(socket), {std::move(origin), request.from_other_user});
}

transports::outbound_response page_listener::file_for(
    const transports::inbound_request& request) const {
  const auto path = request.target.substr(0, request.target.find('?'));
  const auto& assets = web_.setup.page.assets;
  if (path == "/") {
    constexpr std::string_view placeholder = "STYLE_NONCE";
    const auto nonce = transports::random_secret();
    std::string page{assets.front().bytes};
    if (const auto at = page.find(placeholder); at != std::string::npos)
      page.replace(at, placeholder.size(), nonce);
    return {200,
            std::string{assets.front().content_type},
            std::move(page),
            {{"Content-Security-Policy", content_security_policy(nonce)},
             {"Cache-Control", "no-store"}}};
  }
  const auto others = assets.subspan(1);
  const auto found = std::ranges::find(others, path, &web_asset::path);
  if (found == others.end()) return plain_response(404, "the workspace is at /");
  // These names have a hash of their content.
  const bool is_immutable = path.starts_with("/assets/");
  return {200,
          std::string{found->content_type},
          std::string{found->bytes},
          {{"Content-Encoding", "gzip"},
           {"Content-Security-Policy", "default-src 'none'"},
           {"Cache-Control", is_immutable ? "max-age=31536000, immutable" : "no-cache"}}};
}

void page_listener::on_warning(const std::string& what) {
  web_.setup.log({log_level::warning, "web", what});
}

}  // namespace troupe::web
