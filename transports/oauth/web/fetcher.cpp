#include "transports/oauth/web/fetcher.hpp"

#include "protocol/oauth/form.hpp"
#include "transports/http/client/request_head.hpp"
#include "transports/io/tls_client.hpp"

namespace troupe::oauth {
namespace {

void add_proxy_login(http_request& request, const protocol::url& proxy) {
  if (!proxy.user_info.empty())
    protocol::set_header(request.headers, "Proxy-Authorization",
                         transports::basic_authorization(proxy));
}

result<void> open_tunnel(wire& line, const protocol::url& target, const protocol::url& proxy,
                         std::size_t header_bytes, deadline& limit) {
  const auto place = transports::host_and_port(target);
  http_request request{"CONNECT", {{"Host", place}}};
  add_proxy_login(request, proxy);
  const auto answer = exchange(line, place, request, header_bytes, limit);
  if (!answer) return answer.error();
  if (answer->status / 100 == 2) return {};
  return error{errc::unreachable, "the proxy answered HTTP " + std::to_string(answer->status)};
}

}  // namespace

fetcher::fetcher(const protocol::launch& server, const flag& cancelled)
    : server_(server), cancelled_(cancelled) {
  const auto& config = server.oauth.config;
  for (const auto* written : {&server.url, &config.resource, &config.issuer,
                              &config.issuer_metadata_url, &config.idp_token_url})
    if (const auto address = protocol::parse_url(*written)) ssrf.trust(*address);
}

result<http_response> fetcher::fetch(protocol::url target, http_request request, sensitivity risk) {
  bool foreign = false;
  for (int followed = 0;; ++followed) {
    if (const auto allowed = ssrf.check(target, risk != sensitivity::none); !allowed)
      return allowed.error();
    auto answer = fetch_once(target, request, risk);
    if (answer) answer->foreign = foreign;
    if (!answer || !protocol::is_redirect(answer->status)) return answer;
    const auto from = excerpt(target.shown());
    auto next =
        protocol::follow_redirect(target, request.method == "GET", answer->status,
                                  protocol::header_value(answer->headers, "Location"), followed);
    if (!next) return error{errc::unreachable, from + ' ' + next.error().message};
    if (!protocol::same_origin(*next, target)) {
      if (risk >= sensitivity::secrets)
        return error{errc::unreachable, from + " redirected to another origin, " +
                                            excerpt(next->origin()) +
                                            ", which gets no credentials"};
      foreign = true;
      request.headers = {{"Accept", protocol::header_value(request.headers, "Accept")},
                         {"Content-Type", "application/json"}};
    }
    target = std::move(*next);
  }
}

result<http_response> fetcher::fetch_once(const protocol::url& target, http_request request,
                                          sensitivity risk) {
  constexpr std::chrono::seconds grace{5};
  const auto proxy = protocol::proxy_for(target, server_.network);
  if (!proxy) return proxy.error();
  const auto explain = [&](error failure) {
    if (failure.code != errc::unreachable && failure.code != errc::timeout &&
        failure.code != errc::limit)
      return failure;
    return error{errc::unreachable,
                 "could not reach " + excerpt(target.shown()) +
                     (*proxy ? " through the proxy " + (*proxy)->authority() : "") + ": " +
                     failure.message};
  };
  wire line;
  if (const auto opened = open(line, target, *proxy); !opened) return explain(opened.error());

  const bool is_relayed = *proxy && !target.secure;
  if (is_relayed) add_proxy_login(request, **proxy);
  protocol::set_header(request.headers, "Host", target.authority());
  protocol::set_header(request.headers, "User-Agent", "troupe");
  protocol::set_header(request.headers, "Accept-Encoding", "identity");
  deadline limit{cancelled_, timeout};
  if (const auto wanted = limit.pause(); !wanted) return wanted.error();
  if (risk == sensitivity::login) limit.insist(grace);
  auto answer = exchange(line, is_relayed ? target.text() : target.target, request,
                         server_.oauth.header_bytes, limit);
  return answer ? std::move(answer) : explain(answer.error());
}

result<void> fetcher::open(wire& line, const protocol::url& target,
                           const std::optional<protocol::url>& proxy) {
  if (target.secure && !trust_) {
    const auto loaded = transports::tls_client_context::load(server_.network);
    if (!loaded) return loaded.error();
    trust_ = *loaded;
  }
  deadline limit{cancelled_, server_.oauth.connect_timeout};
  const auto& first_hop = proxy ? *proxy : target;
  const auto addresses = look_up_host(first_hop.host, limit);
  if (!addresses) return addresses.error();
  // These very addresses are dialled, so the name cannot change its meaning after the check.
  for (const auto& address : *addresses)
    if (auto allowed = ssrf.check_address(target, address); !allowed && !proxy) return allowed;
  auto step = line.connect(*addresses, first_hop.port, limit);
  if (step && target.secure && proxy)
    step = open_tunnel(line, target, *proxy, server_.oauth.header_bytes, limit);
  if (step && target.secure) step = line.start_tls(trust_->context(), target.host, limit);
  if (step && !proxy) ssrf.note_contact(target, line.peer());
  return step;
}

}  // namespace troupe::oauth
