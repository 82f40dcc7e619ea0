#pragma once

#include "protocol/oauth/challenge.hpp"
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

}  // namespace troupe::oauth
