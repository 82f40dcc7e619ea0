#pragma once

// What a server says about its authorization server, and what that says about itself.

#include <string>
#include <vector>

#include "protocol/http/url.hpp"
#include "protocol/json/view.hpp"

namespace troupe::oauth {

/// Where a server's metadata may be, in order. `named` is what its challenge said, if anything.
std::vector<protocol::url> resource_metadata_urls(const protocol::url& server,
                                                  std::string_view named);

/// An MCP server's protected resource metadata (RFC 9728).
struct resource_metadata {
  /// The value of the `resource` parameter.
  std::string resource;
  std::vector<std::string> issuers;
  std::string scopes;
  bool wants_dpop = false;
};

/// Fails unless the document is about `server` or a path above it.
result<resource_metadata> read_resource_metadata(protocol::json_view document,
                                                 const protocol::url& server);

/// A server that has no metadata is taken to be its own authorization server.
resource_metadata assumed_resource_metadata(const protocol::url& server);

std::vector<protocol::url> issuer_metadata_urls(const protocol::url& issuer);

/// Exact, except that a bare origin may have its slash or not: both name one document.
bool same_issuer(std::string_view a, std::string_view b);

/// An authorization server's metadata (RFC 8414).
struct issuer_metadata {
  std::string issuer;
  std::string authorization_url;
  std::string token_url;
  std::string registration_url;
  std::string revocation_url;
  std::vector<std::string> scopes;
  std::vector<std::string> auth_methods;
  bool has_pkce = false;
  bool sends_iss = false;
  bool takes_client_documents = false;
  /// Whether it binds tokens to a key of the kind that Troupe makes.
  bool has_dpop = false;
  /// What it calls itself, if that is not `issuer` and the user has accepted the difference.
  std::string alias;
  /// Where the keys are that it signs with.
  std::string keys_url;
};

/// Fails if the document is another issuer's than `sought`, unless that is empty or the user has
/// chosen it in `oauth.issuer`.
result<issuer_metadata> read_issuer_metadata(protocol::json_view document, std::string_view sought,
                                             bool is_configured = false);

/// The endpoints that the 2025-03-26 revision assumes where there is no metadata at all.
issuer_metadata assumed_issuer_metadata(const protocol::url& server);

}  // namespace troupe::oauth
