#pragma once

#include "protocol/oauth/challenge.hpp"
#include "protocol/oauth/jwt.hpp"
#include "protocol/oauth/metadata.hpp"
#include "transports/oauth/guarded_http_client.hpp"

namespace troupe::oauth {

/// What an MCP server and its authorization server say about logging in.
struct discovery_result {
  challenge_hints hints;
  resource_metadata resource;
  issuer_metadata issuer;
};

/// Asks the server at `address`, without a token, what it wants, and reads the metadata that
/// leads from there to its authorization server. `remembered` holds the server's earlier
/// challenges.
result<discovery_result> discover(guarded_http_client& http, const protocol::launch& server,
                                  const protocol::url& address, challenge_hints remembered);

/// Reads the metadata of an issuer that the user has named, and that stands for no server.
result<discovery_result> discover_identity_provider(guarded_http_client& http,
                                                    const std::string& issuer);

/// Fails if there is no key that can be used.
result<key_set> fetch_keys(guarded_http_client& http, const issuer_metadata& issuer);

}  // namespace troupe::oauth
