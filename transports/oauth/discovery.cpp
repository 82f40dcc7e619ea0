#include "transports/oauth/discovery.hpp"

#include "protocol/json/writer.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/wire/revisions.hpp"

namespace troupe::oauth {
namespace {

/// A request that changes nothing in any revision.
http_request probe_for(const protocol::launch& server) {
  http_request request{.head_only = true};
  for (const auto& [name, value] : server.headers)
    if (!protocol::equals_ignoring_case(name, "Authorization"))
      request.headers.emplace_back(name, value);
  protocol::set_header(request.headers, "Accept", "application/json, text/event-stream");
  if (server.transport == transport_kind::sse) return request;
  const auto meta = protocol::object_writer{}
                        .string(protocol::meta_key::protocol_version, protocol::modern_revision)
                        .raw(protocol::meta_key::client_capabilities, "{}")
                        .str();
  request.method = "POST";
  request.body = R"({"jsonrpc":"2.0","id":1,"method":"server/discover","params":{"_meta":)" + meta;
  request.body += "}}";
  protocol::set_header(request.headers, "Content-Type", "application/json");
  protocol::set_header(request.headers, "Mcp-Method", "server/discover");
  protocol::set_header(request.headers, "MCP-Protocol-Version",
                       std::string{protocol::modern_revision});
  return request;
}

/// Gives the first document that has `key`, or an empty one if every candidate clearly has none. If
/// no candidate has one and some failed in a way that may pass, it gives that failure, which must
/// not be taken for absence.
result<json_text> first_document(guarded_http_client& http,
                                 const std::vector<protocol::url>& candidates, std::string_view key,
                                 sensitivity risk) {
  result<json_text> nothing;
  for (const auto& candidate : candidates) {
    auto answer = http.fetch(candidate, {.headers = {{"Accept", "application/json"}}}, risk);
    // Behind a proxy that ends TLS, a server often names its own metadata with `http` or an inner
    // name.
    if (!answer &&
        (answer.error().code == errc::denied || answer.error().code == errc::unreachable)) {
      if (nothing) nothing = answer.error();
      continue;
    }
    if (!answer) return answer.error();
    const auto document = read_object(std::move(answer->body));
    if (answer->status == 200 && !protocol::json_view{document}[key].empty()) return document;
    if (nothing && (answer->status >= 500 || answer->status == 429))
      nothing = error{errc::unreachable, excerpt(candidate.shown()) + " answered HTTP " +
                                             std::to_string(answer->status)};
  }
  return nothing;
}

/// `otherwise` stands in if the issuer has no metadata.
result<issuer_metadata> describe_issuer(guarded_http_client& http, const std::string& issuer,
                                        const std::string& metadata_url,
                                        const std::optional<issuer_metadata>& otherwise,
                                        bool is_configured = false) {
  const auto& named = metadata_url.empty() ? issuer : metadata_url;
  const auto address = protocol::parse_url(named);
  if (!address)
    return error{errc::config,
                 "the authorization server \"" + excerpt(named) + "\" " + address.error().message};
  const auto document = first_document(
      http, metadata_url.empty() ? issuer_metadata_urls(*address) : std::vector{*address},
      "token_endpoint", sensitivity::trust);
  if (!document) return document.error();
  if (!document->empty()) return read_issuer_metadata(*document, issuer, is_configured);
  if (otherwise) return *otherwise;
  return error{errc::config, "offers no OAuth login: " + excerpt(address->shown()) +
                                 " has no authorization server metadata"};
}

result<issuer_metadata> choose_issuer(guarded_http_client& http, const oauth_config& config,
                                      const std::vector<std::string>& offered,
                                      const std::optional<issuer_metadata>& otherwise) {
  constexpr std::size_t most_tried = 4;
  if (!config.issuer.empty() || !config.issuer_metadata_url.empty())
    return describe_issuer(http, config.issuer, config.issuer_metadata_url, {}, true);
  auto first = describe_issuer(http, offered.front(), {}, otherwise);
  for (std::size_t index = 1; !first && index < std::min(offered.size(), most_tried); ++index)
    if (auto other = describe_issuer(http, offered[index], {}, {})) return other;
  return first;
}

/// Whether the server names that issuer, or one that calls itself so in its metadata. Only the
/// configured issuer's own metadata is used in either case.
bool offers_issuer(guarded_http_client& http, const std::vector<std::string>& offered,
                   const std::string& configured) {
  if (std::ranges::any_of(offered, [&](const auto& each) { return same_issuer(each, configured); }))
    return true;
  const auto first = describe_issuer(http, offered.front(), {}, {}, true);
  return first && same_issuer(first->alias, configured);
}

}  // namespace

result<discovery_result> discover(guarded_http_client& http, const protocol::launch& server,
                                  const protocol::url& address, challenge_hints remembered) {
  const auto& config = server.oauth.config;
  discovery_result found{std::move(remembered), assumed_resource_metadata(address)};
  const auto probed = http.fetch(address, probe_for(server), sensitivity::none);
  if (!probed) return probed.error();
  // Another origin must not choose where the credentials go.
  const bool refused = !probed->foreign && (probed->status == 401 || probed->status == 403);
  if (refused)
    found.hints.add(parse_challenge(protocol::header_value(probed->headers, "WWW-Authenticate")),
                    false);

  const auto document =
      first_document(http, resource_metadata_urls(address, found.hints.resource_metadata),
                     "resource", sensitivity::none);
  if (!document) return document.error();
  if (!document->empty()) {
    auto described = read_resource_metadata(*document, address);
    if (!described) return described.error();
    found.resource = std::move(*described);
    if (!config.issuer.empty() && !offers_issuer(http, found.resource.issuers, config.issuer))
      return error{errc::denied, "uses the authorization server " +
                                     excerpt(found.resource.issuers.front()) +
                                     ", not the one in oauth.issuer"};
  }

  auto issuer =
      choose_issuer(http, config, found.resource.issuers,
                    document->empty() && refused ? std::optional{assumed_issuer_metadata(address)}
                                                 : std::nullopt);
  if (!issuer) return issuer.error();
  found.issuer = std::move(*issuer);
  return found;
}

result<discovery_result> discover_identity_provider(guarded_http_client& http,
                                                    const std::string& issuer) {
  const auto document =
      first_document(http, issuer_metadata_urls(protocol::parse_url(issuer).value()), "jwks_uri",
                     sensitivity::trust);
  if (!document) return document.error();
  if (document->empty())
    return error{errc::config, excerpt(issuer) + " has no metadata that names its keys"};
  auto described = read_issuer_metadata(*document, issuer);
  if (!described) return described.error();
  return discovery_result{.issuer = std::move(*described)};
}

result<key_set> fetch_keys(guarded_http_client& http, const issuer_metadata& issuer) {
  const auto address = protocol::parse_url(issuer.keys_url);
  if (!address) return error{errc::config, "the issuer's jwks_uri " + address.error().message};
  const auto document = first_document(http, {*address}, "keys", sensitivity::trust);
  if (!document) return document.error();
  key_set keys{*document};
  if (keys.empty())
    return error{errc::config, excerpt(address->shown()) +
                                   " has no key for ECDSA, nor for RSA with 2,048 bits or more"};
  return keys;
}

}  // namespace troupe::oauth
