#include "transports/oauth/guarded_http_client.hpp"

#include "protocol/oauth/form.hpp"

namespace troupe::oauth {

guarded_http_client::guarded_http_client(const protocol::launch& server, std::stop_token cancelled)
    : server_(server), cancelled_(std::move(cancelled)) {
  const auto& config = server.oauth.config;
  for (const auto* written : {&server.url, &config.resource, &config.issuer,
                              &config.issuer_metadata_url, &config.idp_token_url})
    if (const auto address = protocol::parse_url(*written)) ssrf.trust(*address);
}

result<http_response> guarded_http_client::fetch(protocol::url target, http_request request,
                                                 sensitivity risk) {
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

result<http_response> guarded_http_client::fetch_once(const protocol::url& target,
                                                      const http_request& request,
                                                      sensitivity risk) {
  if (target.secure && !trust_) {
    const auto loaded = transports::tls_client_context::load(server_.network);
    if (!loaded) return loaded.error();
    trust_ = *loaded;
  }
  const std::chrono::seconds grace{risk == sensitivity::login ? 5 : 0};
  return send_blocking(target, request,
                       {server_.network, server_.oauth.header_bytes, server_.oauth.connect_timeout,
                        timeout, cancelled_, grace},
                       ssrf);
}

}  // namespace troupe::oauth
